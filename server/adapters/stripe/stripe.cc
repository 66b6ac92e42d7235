#include "adapters/stripe/stripe.h"

#include "absl/strings/match.h"
#include "adapters/stripe/events.h"
#include "adapters/stripe/lines.h"
#include "adapters/stripe/read.h"
#include "adapters/stripe/send.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/text.h"

namespace oncepay {
namespace {

class Stripe final : public Adapter {
 public:
  Abilities abilities() const override {
    return {.capacity = 64,
            .prepares_charges = true,
            .can_identify = true,
            .can_read = true,
            .changes_kept_for = absl::Hours(30 * 24),
            .lists_lines = true,
            .lists_late_by = absl::Minutes(2),
            // An account with few payments gets 10,000 a month, and the sync takes 8,900 of them.
            .rations_reads = true};
  }

  absl::Status Check(const ProcessorCredentials& credentials) const override {
    return RefuseFirst(
        {{credentials.api_key.empty(),
          "--processor stripe needs --stripe-api-key or --stripe-api-key-file"},
         {!IsPrintableAscii(credentials.api_key), "the Stripe API key must be one line of ASCII"},
         {!std::ranges::all_of(
              credentials.webhook_secrets,
              [](const std::string& secret) { return secret.starts_with("whsec_"); }),
          "a --stripe-webhook-secret starts with whsec_"},
         {!IsProtectedUrl(credentials.url),
          "--stripe-url must be an https URL, or an http URL on loopback"}});
  }

  // Whatever the URL.
  bool IsLive(const ProcessorCredentials& credentials) const override {
    return absl::StrContains(credentials.api_key, "_live_");
  }

  // A little under the limits that Stripe documents, since requests bunch up on their way.
  std::optional<RateLimits> DocumentedRate(const ProcessorCredentials& credentials) const override {
    return RateLimits{IsLive(credentials) ? 96.0 : 24.0, 24};
  }

  Task<Report> Send(const Context& context, const Operation& operation, const Attempt& attempt,
                    const pb::Payment& payment) const override {
    return SendOperationToStripe(context, operation, attempt, payment);
  }

  absl::StatusOr<std::vector<Notification>> ParseWebhook(
      const ProcessorCredentials& credentials, const RestRequest& request) const override {
    return ParseStripeWebhook(credentials, request);
  }

  Task<absl::StatusOr<std::optional<pb::MethodSummary>>> ReadMethod(
      const Context& context, const SeenMethod& method) const override {
    const auto read = co_await AskStripe<StripeMethod>(
        context, StripeRequest("GET", "payment_methods/" + method.token));
    if (!read.ok() && !absl::IsNotFound(read.ToStatus())) co_return read.ToStatus();
    if (read.object.customer != method.customer) co_return std::nullopt;
    co_return read.object.summary;
  }

  Task<absl::Status> RemoveMethod(const Context& context, const SeenMethod& method) const override {
    StripeRequest request("POST", absl::StrCat("payment_methods/", method.token, "/detach"));
    co_return (co_await SendToStripe(context, request.Keyed(NewId("detach_")))).ToStatus();
  }

  Task<absl::StatusOr<std::string>> ReadIdentity(const Context& context) const override {
    const auto account = co_await AskStripe<StripeRecord>(context, StripeRequest("GET", "account"));
    if (account.ok() || account.http_status == 403) co_return account.object.id;
    if (account.http_status == 401) co_return absl::UnauthenticatedError(account.error);
    co_return absl::UnavailableError(account.error);
  }

  Task<absl::StatusOr<bool>> Knows(const Context& context,
                                   const std::string& reference) const override {
    const auto intent = co_await AskStripe<StripeIntent>(
        context, StripeRequest("GET", (reference.starts_with("seti_") ? "setup_intents/"
                                                                      : "payment_intents/") +
                                          reference));
    if (intent.ok() || absl::IsNotFound(intent.ToStatus())) co_return intent.ok();
    co_return intent.ToStatus();
  }

  Task<absl::StatusOr<Observation>> Read(const Context& context,
                                         const PaymentRecords& records) const override {
    return ReadAtStripe(context, records);
  }

  Task<absl::StatusOr<ListPart<Notification>>> ListChanges(
      const Context& context, absl::Time since, const std::string& after) const override {
    return ListStripeEvents(context, since, after);
  }

  Task<absl::StatusOr<Lines>> ListLines(const Context& context, const Period& period,
                                        const std::string& after) const override {
    return ListStripeLines(context, period, after);
  }

  Task<absl::StatusOr<std::optional<Lines>>> ListPayout(const Context& context,
                                                        const std::string& payout,
                                                        const std::string& after) const override {
    return ListStripePayout(context, payout, after);
  }

  Task<absl::StatusOr<std::vector<StatementLine>>> LinesOf(
      const Context& context, const PaymentRecords& records) const override {
    return StripeLinesOf(context, records);
  }
};

}  // namespace

const Adapter& StripeAdapter() {
  static const Stripe stripe;
  return stripe;
}

}  // namespace oncepay
