#include "processing/sandbox_page.h"

#include "absl/strings/substitute.h"
#include "adapters/payer_urls.h"
#include "adapters/sandbox/sandbox.h"
#include "oncepay/currency.h"
#include "processing/inbox.h"
#include "processing/observations.h"
#include "processing/visit.h"

namespace oncepay {
namespace {

constexpr std::string_view kBankForm = R"(<form method="post">
<button name="result" value="approve">Approve</button>
<button name="result" value="fail">Fail</button>
</form>
<p><small>This is Oncepay's sandbox, standing in for the payer's bank. No money moves.</small></p>)";

constexpr std::string_view kCardForm = R"(<p>$0</p>
<p role="alert"><strong>$1</strong></p>
<form method="post"><fieldset><legend>Test card</legend>
$2</fieldset>
<button name="result" value="approve">Pay</button>
</form>
<p><small>This is Oncepay's sandbox, standing in for a processor's page. No money moves.</small></p>)";

using Card = std::pair<std::string_view, std::string_view>;
constexpr auto kCards =
    std::to_array<Card>({{"pm_sandbox_ok", "Is approved"},
                         {"pm_sandbox_declined", "Is declined"},
                         {"pm_sandbox_insufficient_funds", "Has insufficient funds"},
                         {"pm_sandbox_renewal_fails", "Is approved, but its renewals are declined"},
                         {"pm_sandbox_refund_fails", "Is approved, but its refunds fail"},
                         {"pm_sandbox_dispute_lost", "Is approved, and then disputed"}});

// What a payer has posted.
struct Choice {
  bool approves = false;
  std::string card = std::string(kCards[0].first);
};

// Nothing unless it is one that the page offers. `refusal` is the result that does not approve.
std::optional<Choice> ChoiceIn(const Visit& visit, std::string_view refusal) {
  Choice choice;
  std::string result;
  for (const auto& [name, value] : DecodeForm(absl::AsciiStrToLower(visit.form))) {
    if (name == "result") result = value;
    if (name == "card") choice.card = value;
  }
  choice.approves = result == "approve";
  if ((!choice.approves && result != refusal) ||
      std::ranges::count(kCards, choice.card, &Card::first) == 0)
    return std::nullopt;
  if (!choice.approves) choice.card = kCards[1].first;
  return choice;
}

bool HasSandboxToken(const Visit& visit, const pb::Payment& payment) {
  if (!payment.has_next_action())
    return SecretsAreEqual(visit.token.substr(visit.token.size() / 2), PayerSealOf(payment));
  const std::string_view url = payment.next_action().redirect_url();
  return SecretsAreEqual(url.substr(url.rfind('/') + 1), visit.token);
}

RestResponse PageOf(const pb::Payment& payment, std::string_view decline = "") {
  const std::string heading = payment.verify_only()
                                  ? "Save a card"
                                  : "Pay " + FormatMoney(payment.amount(), payment.currency());
  if (!payment.hosted_page()) return Html(200, heading + "?", kBankForm);
  std::string cards;
  for (const auto& [token, label] : kCards) {
    absl::SubstituteAndAppend(
        &cards, "<label><input type=\"radio\" name=\"card\" value=\"$0\"$1> $2</label>\n", token,
        cards.empty() ? " checked" : "", label);
  }
  return Html(200, heading,
              absl::Substitute(kCardForm, Escaped(payment.description()), decline, cards));
}

Report ReportOf(const Choice& choice, const std::string& attempt_id, pb::Payment payment) {
  if (payment.hosted_page()) {
    payment.set_payment_method(choice.card);
    return SandboxPayOnPage(attempt_id, payment);
  }
  if (choice.approves) return SandboxApproval(attempt_id, payment);
  return Outcome{Outcome::State::kFailed, 0, "authentication_failed", "",
                 "The payer failed to authenticate."};
}

absl::Status TakeAnswer(Session& session, const Processing& processing, const Visit& visit,
                        const OwnedId& id, const Report& report) {
  ABSL_ASSIGN_OR_RETURN(Observations observations, Observations::Lock(session, processing, {id}));
  const VisitedAttempt locked{
      id, AsOnlyAttempt(*observations.Find(id), IndexOfAttempt(visit.attempt_id))};
  if (!locked.AwaitsPayer()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(
      observations
          .Observe(id, {.payment = std::get<Outcome>(report), .attempt_id = visit.attempt_id})
          .status());
  session.AfterCommit(processing.on_change);
  ABSL_RETURN_IF_ERROR(observations.Write(session));
  return StoreNotifications(session, processing.jobs, locked.payment.account(), report.later);
}

absl::StatusOr<RestResponse> ServeSandbox(Session& session, const Processing& processing,
                                          const Visit& visit, const std::optional<Choice>& choice) {
  ABSL_ASSIGN_OR_RETURN(const auto visited,
                        FindVisited(session, SandboxReferenceOf(visit.attempt_id)));
  if (!visited) return NoSuchPayment();
  const pb::Payment& payment = visited->payment;
  if (processing.accounts.Find(payment.account()) == nullptr || !HasSandboxToken(visit, payment))
    return NoSuchPayment();
  if (!choice) {
    if (visited->AwaitsPayer()) return PageOf(payment);
    return Html(410, payment.hosted_page() ? "This page is closed" : "This authentication is over",
                "");
  }
  // A payer who is late, or who clicks twice, changes nothing and is sent back all the same.
  if (!visited->AwaitsPayer()) return BackToShop(payment);
  const Report report = ReportOf(*choice, visit.attempt_id, payment);
  if (const auto& outcome = std::get<Outcome>(report);
      payment.hosted_page() && outcome.state == Outcome::State::kFailed)
    return PageOf(payment, outcome.failure_message);
  ABSL_RETURN_IF_ERROR(session.Transact(
      [&] { return TakeAnswer(session, processing, visit, visited->payment_id, report); }));
  return BackToShop(payment);
}

WebHandler SandboxPage(std::string_view path, std::string_view refusal,
                       const Processing& processing, Readers& readers) {
  const auto serve = [=, &processing, &readers](const RestRequest& request,
                                                Reply<RestResponse> reply) {
    const std::optional<Visit> visit = Visit::Of(request, path);
    if (!visit) return reply(NoSuchPayment());
    const std::optional<Choice> choice = visit->is_post ? ChoiceIn(*visit, refusal) : std::nullopt;
    if (visit->is_post && !choice)
      return reply(Html(400, "No result",
                        absl::StrCat("<p>Send result=approve or result=", refusal,
                                     ", and no card but the page's.</p>")));
    readers.Submit<RestResponse>(
        NobodyCalling(path),
        [&processing, visit = *visit, choice](Session& session) {
          return ServeSandbox(session, processing, visit, choice);
        },
        std::move(reply));
  };
  return {path, {"GET", "POST"}, serve};
}

}  // namespace

WebHandler SandboxAuthenticationPage(const Processing& processing, Readers& readers) {
  return SandboxPage(kSandboxAuthenticationPath, "fail", processing, readers);
}

WebHandler SandboxHostedPage(const Processing& processing, Readers& readers) {
  return SandboxPage(kSandboxPagePath, "decline", processing, readers);
}

}  // namespace oncepay
