
#include "processing/sandbox_page.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "adapters/sandbox/sandbox.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "http/url.h"
#include "oncepay/currency.h"
#include "payments/queries.h"
#include "processing/observations.h"

namespace oncepay {
namespace {

constexpr std::string_view kLayout = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Oncepay sandbox</title>
<style>
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 28rem; margin: 4rem auto; padding: 0 1rem }
button { font: inherit; padding: .6rem 1.4rem; margin-right: .5rem }
</style>
<h1>$0</h1>
$1
<p><small>This is Oncepay's sandbox, standing in for the payer's bank. No money moves.</small></p>
</html>)";

constexpr std::string_view kButtons = R"(<form method="post">
<button name="result" value="approve">Approve</button>
<button name="result" value="fail">Fail</button>
</form>)";

// Neither text is a user's.
RestResponse Html(int status, std::string_view heading, std::string_view content) {
  return {status,
          "text/html; charset=utf-8",
          absl::Substitute(kLayout, heading, content),
          {{"Referrer-Policy", "no-referrer"},
           {"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'"}}};
}

RestResponse NoSuchPayment() { return Html(404, "No such payment", "<p>Check the address.</p>"); }

struct Visit {
  std::string payment_id;
  std::string token;
  // Absent for a GET.
  std::optional<bool> approves;

  bool IsFor(const pb::Payment& payment) const {
    if (!payment.has_next_action())
      return SecretsAreEqual(token.substr(token.size() / 2), SandboxSealOf(payment));
    const std::string_view url = payment.next_action().redirect_url();
    return SecretsAreEqual(url.substr(url.rfind('/') + 1), token);
  }
};

bool AwaitsPayer(const pb::Payment& payment) {
  return payment.has_next_action() && absl::Now() < ToTime(payment.next_action().expire_time());
}

absl::Status TakeAnswer(Session& session, const OwnedId& id, bool approves) {
  ABSL_ASSIGN_OR_RETURN(Observations observations, Observations::Lock(session, {id}));
  const pb::Payment* payment = observations.Find(id);
  if (payment == nullptr || !AwaitsPayer(*payment)) return absl::OkStatus();
  const Outcome failure{Outcome::State::kFailed, 0, "authentication_failed", "",
                        "The payer failed to authenticate."};
  ABSL_RETURN_IF_ERROR(
      observations.Observe(id, {approves ? SandboxApproval(*payment) : failure}).status());
  return observations.Write(session);
}

absl::StatusOr<RestResponse> Serve(Session& session, const Visit& visit) {
  ABSL_ASSIGN_OR_RETURN(const auto found, FindByReference(session, kSandboxName,
                                                          {SandboxReferenceOf(visit.payment_id)}));
  if (found.empty()) return NoSuchPayment();
  const OwnedId& id = found.begin()->second.payment;
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment, GetPayment(session, id.first, id.second));
  if (payment.return_url().empty() || !visit.IsFor(payment)) return NoSuchPayment();
  if (!visit.approves) {
    if (!AwaitsPayer(payment)) return Html(410, "This authentication is over", "");
    return Html(200, "Pay " + FormatMoney(payment.amount(), payment.currency()) + "?", kButtons);
  }
  // A payer who is late, or who clicks twice, changes nothing and is sent back all the same.
  if (AwaitsPayer(payment)) {
    ABSL_RETURN_IF_ERROR(
        session.Transact([&] { return TakeAnswer(session, id, *visit.approves); }));
  }
  RestResponse response = Html(303, "Back to the shop", "");
  response.headers.emplace_back("Location",
                                AddToQuery(payment.return_url(), {{"payment_id", payment.id()}}));
  return response;
}

}  // namespace

WebHandler SandboxAuthenticationPage(Readers& readers, const std::function<void()>& on_commit) {
  const auto serve = [&readers, on_commit](const RestRequest& request, Reply<RestResponse> reply) {
    const std::string_view path = request.target.substr(0, request.target.find('?'));
    Visit visit;
    std::tie(visit.payment_id, visit.token) = std::pair<std::string, std::string>(
        absl::StrSplit(path.substr(kSandboxAuthenticationPath.size()), absl::MaxSplits('/', 1)));
    if (path.size() > limits::kName || !std::ranges::all_of(path, absl::ascii_isgraph))
      return reply(NoSuchPayment());
    if (request.method == "POST") {
      const std::string_view form = absl::StripAsciiWhitespace(request.body);
      visit.approves = absl::EqualsIgnoreCase(form, "result=approve");
      if (!*visit.approves && !absl::EqualsIgnoreCase(form, "result=fail"))
        return reply(Html(400, "No result", "<p>Send result=approve or result=fail.</p>"));
    }
    readers.Submit<RestResponse>(
        NobodyCalling(kSandboxAuthenticationPath),
        [visit](Session& session) { return Serve(session, visit); },
        [on_commit, reply = std::move(reply)](absl::StatusOr<RestResponse> response) mutable {
          on_commit();
          reply(std::move(response));
        });
  };
  return {kSandboxAuthenticationPath, {"GET", "POST"}, serve};
}

}  // namespace oncepay
