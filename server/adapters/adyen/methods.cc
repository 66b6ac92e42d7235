#include "adapters/adyen/methods.h"

#include "absl/strings/numbers.h"

namespace oncepay {
namespace {

AdyenRequest OfShopper(const Context& context, const SeenMethod& method, const char* how,
                       const std::string& path) {
  return {.path = AddToQuery(path, {{"merchantAccount", context.credentials.merchant_account},
                                    {"shopperReference", method.customer}}),
          .method = how};
}

int NumberIn(const Json& stored, const char* name) {
  int number = 0;
  return absl::SimpleAtoi(Word(stored, name), &number) ? number : 0;
}

pb::MethodSummary SummaryOfStored(const Json& stored) {
  pb::MethodSummary summary = SomeCard();
  const std::string brand = Word(stored, "brand");
  summary.set_brand(brand == "mc" ? "mastercard" : brand == "cup" ? "unionpay" : brand);
  summary.set_last4(Word(stored, "lastFour"));
  summary.set_expiry_month(NumberIn(stored, "expiryMonth"));
  // Adyen's examples have it with two digits, and with four.
  const int year = NumberIn(stored, "expiryYear");
  summary.set_expiry_year(year > 0 && year < 100 ? 2000 + year : year);
  return summary;
}

}  // namespace

pb::MethodSummary SomeCard() {
  pb::MethodSummary summary;
  summary.set_type("card");
  return summary;
}

Task<absl::StatusOr<std::optional<pb::MethodSummary>>> ReadAdyenMethod(const Context& context,
                                                                       const SeenMethod& method) {
  const AdyenRequest request = OfShopper(context, method, "GET", "storedPaymentMethods");
  const AdyenAnswer answer = co_await AskAdyen(context, request);
  if (!answer.ok) co_return absl::UnavailableError(answer.error);
  for (const Json& stored : Member(answer.body, "storedPaymentMethods")) {
    if (Word(stored, "id") == method.token) co_return SummaryOfStored(stored);
  }
  co_return std::nullopt;
}

Task<absl::Status> RemoveAdyenMethod(const Context& context, const SeenMethod& method) {
  const AdyenRequest request =
      OfShopper(context, method, "DELETE", "storedPaymentMethods/" + method.token);
  const AdyenAnswer answer = co_await AskAdyen(context, request);
  co_return answer.ok ? absl::OkStatus() : absl::UnavailableError(answer.error);
}

}  // namespace oncepay
