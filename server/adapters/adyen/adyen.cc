#include "adapters/adyen/adyen.h"

#include "adapters/adyen/client.h"
#include "adapters/adyen/methods.h"
#include "adapters/adyen/report.h"
#include "adapters/adyen/send.h"
#include "adapters/adyen/webhooks.h"
#include "base/errors.h"
#include "base/text.h"

namespace oncepay {
namespace {

bool IsHexKey(const std::string& key) {
  return !key.empty() && key.size() % 2 == 0 && std::ranges::all_of(key, absl::ascii_isxdigit);
}

bool EndsWithVersion(std::string_view url) {
  url = absl::StripSuffix(url, "/");
  const size_t digits = url.find_last_not_of("0123456789") + 1;
  return digits < url.size() && url.substr(0, digits).ends_with("/v");
}

class Adyen final : public Adapter {
 public:
  Abilities abilities() const override {
    return {.capacity = 64,
            .authorizes_first = true,
            .saves_only_on_page = true,
            .can_identify = true,
            .pays_out_within = absl::Hours(14 * 24)};
  }

  absl::Status Check(const ProcessorCredentials& credentials) const override {
    return RefuseFirst(
        {{credentials.api_key.empty(),
          "--processor adyen needs --adyen-api-key or --adyen-api-key-file"},
         {!IsPrintableAscii(credentials.api_key + credentials.report_key),
          "an Adyen key must be one line of ASCII"},
         {credentials.merchant_account.empty() ||
              Word({{"name", credentials.merchant_account}}, "name", kMerchantSigns).empty(),
          "--processor adyen needs --adyen-merchant-account: its name, such as YourShopECOM"},
         // Without one, no capture or refund could ever end.
         {credentials.webhook_secrets.empty(),
          "--processor adyen needs --adyen-hmac-key or --adyen-hmac-key-file, since outcomes come "
          "only by webhook"},
         {!std::ranges::all_of(credentials.webhook_secrets, IsHexKey),
          "an --adyen-hmac-key is hexadecimal, as Adyen shows it"},
         {!IsProtectedUrl(credentials.url) || !EndsWithVersion(credentials.url),
          "--adyen-url must be Checkout's base with its version, such as "
          "https://checkout-test.adyen.com/v72; "
          "http only on loopback"}});
  }

  bool CanReadStatement(const ProcessorCredentials& credentials) const override {
    return !credentials.report_key.empty();
  }
  bool IsLive(const ProcessorCredentials& credentials) const override {
    return IsLiveAtAdyen(credentials);
  }
  // Adyen documents none. This only gives a 429 something to lower.
  std::optional<RateLimits> DocumentedRate(
      const ProcessorCredentials& /*credentials*/) const override {
    return RateLimits{2000, 2000};
  }

  Task<Report> Send(const Context& context, const Operation& operation, const Attempt& attempt,
                    const pb::Payment& payment) const override {
    return SendOperationToAdyen(context, operation, attempt, payment);
  }

  Task<absl::StatusOr<std::vector<Notification>>> Resume(const Context& context,
                                                         const Form& brought) const override {
    return SendDetailsToAdyen(context, brought);
  }

  absl::StatusOr<std::vector<Notification>> ParseWebhook(
      const ProcessorCredentials& credentials, const RestRequest& request) const override {
    return ParseAdyenWebhook(credentials, request.body, request.Header("hmacsignature"));
  }

  Task<absl::StatusOr<std::optional<pb::MethodSummary>>> ReadMethod(
      const Context& context, const SeenMethod& method) const override {
    return ReadAdyenMethod(context, method);
  }
  Task<absl::Status> RemoveMethod(const Context& context, const SeenMethod& method) const override {
    return RemoveAdyenMethod(context, method);
  }

  // A key may serve several merchant accounts, so the one that it is used for is the identity.
  Task<absl::StatusOr<std::string>> ReadIdentity(const Context& context) const override {
    const std::string& merchant = context.credentials.merchant_account;
    const AdyenRequest request{"paymentMethods", {{"merchantAccount", merchant}}};
    const AdyenAnswer answer = co_await AskAdyen(context, request);
    if (answer.ok) co_return merchant;
    if (answer.refuses_key || answer.is_refusal) co_return absl::UnauthenticatedError(answer.error);
    co_return absl::UnavailableError(answer.error);
  }

  Task<absl::StatusOr<std::optional<Lines>>> ListPayout(
      const Context& context, const std::string& payout,
      const std::string& /*after*/) const override {
    return FetchAdyenReport(context, payout);
  }
};

}  // namespace

const Adapter& AdyenAdapter() {
  static const Adyen adyen;
  return adyen;
}

}  // namespace oncepay
