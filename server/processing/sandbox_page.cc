#include "processing/sandbox_page.h"

#include "absl/strings/match.h"
#include "adapters/payer_urls.h"
#include "adapters/sandbox/sandbox.h"
#include "oncepay/currency.h"
#include "processing/observations.h"
#include "processing/visit.h"

namespace oncepay {
namespace {

constexpr std::string_view kButtons = R"(<form method="post">
<button name="result" value="approve">Approve</button>
<button name="result" value="fail">Fail</button>
</form>
<p><small>This is Oncepay's sandbox, standing in for the payer's bank. No money moves.</small></p>)";

bool HasSandboxToken(const Visit& visit, const pb::Payment& payment) {
  if (!payment.has_next_action())
    return SecretsAreEqual(visit.token.substr(visit.token.size() / 2), PayerSealOf(payment));
  const std::string_view url = payment.next_action().redirect_url();
  return SecretsAreEqual(url.substr(url.rfind('/') + 1), visit.token);
}

bool Approves(const Visit& visit) { return absl::EqualsIgnoreCase(visit.form, "result=approve"); }

absl::Status TakeAnswer(Session& session, const Processing& processing, const Visit& visit,
                        const OwnedId& id) {
  ABSL_ASSIGN_OR_RETURN(Observations observations, Observations::Lock(session, processing, {id}));
  const VisitedAttempt locked{
      id, AsOnlyAttempt(*observations.Find(id), IndexOfAttempt(visit.attempt_id))};
  if (!locked.AwaitsPayer()) return absl::OkStatus();
  const Outcome failure{Outcome::State::kFailed, 0, "authentication_failed", "",
                        "The payer failed to authenticate."};
  ABSL_RETURN_IF_ERROR(
      observations
          .Observe(id,
                   {.payment = Approves(visit) ? SandboxApproval(visit.attempt_id, locked.payment)
                                               : failure,
                    .attempt_id = visit.attempt_id})
          .status());
  session.AfterCommit(processing.on_change);
  return observations.Write(session);
}

absl::StatusOr<RestResponse> ServeSandbox(Session& session, const Processing& processing,
                                          const Visit& visit) {
  ABSL_ASSIGN_OR_RETURN(const auto visited,
                        FindVisited(session, SandboxReferenceOf(visit.attempt_id)));
  if (!visited) return NoSuchPayment();
  const pb::Payment& payment = visited->payment;
  if (processing.accounts.Find(payment.account()) == nullptr || !HasSandboxToken(visit, payment))
    return NoSuchPayment();
  if (!visit.is_post) {
    if (!visited->AwaitsPayer()) return Html(410, "This authentication is over", "");
    return Html(200, "Pay " + FormatMoney(payment.amount(), payment.currency()) + "?", kButtons);
  }
  // A payer who is late, or who clicks twice, changes nothing and is sent back all the same.
  if (visited->AwaitsPayer()) {
    ABSL_RETURN_IF_ERROR(session.Transact(
        [&] { return TakeAnswer(session, processing, visit, visited->payment_id); }));
  }
  return BackToShop(payment);
}

}  // namespace

WebHandler SandboxAuthenticationPage(const Processing& processing, Readers& readers) {
  const auto serve = [&processing, &readers](const RestRequest& request,
                                             Reply<RestResponse> reply) {
    const std::optional<Visit> visit = Visit::Of(request, kSandboxAuthenticationPath);
    if (!visit) return reply(NoSuchPayment());
    if (visit->is_post && !Approves(*visit) && !absl::EqualsIgnoreCase(visit->form, "result=fail"))
      return reply(Html(400, "No result", "<p>Send result=approve or result=fail.</p>"));
    readers.Submit<RestResponse>(
        NobodyCalling(kSandboxAuthenticationPath),
        [&processing, visit = *visit](Session& session) {
          return ServeSandbox(session, processing, visit);
        },
        std::move(reply));
  };
  return {kSandboxAuthenticationPath, {"GET", "POST"}, serve};
}

}  // namespace oncepay
