#include "adapters/adyen/client.h"

#include "absl/strings/strip.h"
#include "adapters/amounts.h"
#include "adapters/request.h"
#include "base/address.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

bool HasMoreDecimals(std::string_view currency) { return currency == "CLP" || currency == "ISK"; }
bool HasNoDecimals(std::string_view currency) { return currency == "CVE" || currency == "IDR"; }

std::string HostOf(const ProcessorCredentials& credentials) {
  return absl::AsciiStrToLower(Url::Parse(credentials.url).value_or(Url()).host);
}

AdyenAnswer AnswerOf(const HttpResponse& response) {
  const int status = response.status;
  AdyenAnswer answer;
  answer.body = Json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  const std::string code = Word(answer.body, "errorCode");
  answer.ok = status == 204 || (status / 100 == 2 && answer.body.is_object());
  answer.is_stuck = status == 500;
  // A bare status may be a proxy's. With 703 and 704, an earlier try may have acted.
  answer.is_refusal =
      (status == 400 || status == 422) && !code.empty() && code != "703" && code != "704";
  answer.refuses_key = status == 401 || status == 403;
  answer.error = absl::StrCat("Adyen answered ", status, code.empty() ? "" : " ", code);
  return answer;
}

}  // namespace

Task<AdyenAnswer> AskAdyen(const Context& context, const AdyenRequest& request) {
  HttpRequest http;
  http.url = absl::StrCat(absl::StripSuffix(context.credentials.url, "/"), "/", request.path);
  http.method = request.method;
  http.headers = {"X-API-Key: " + context.credentials.api_key, "Content-Type: application/json"};
  if (!request.key.empty()) http.headers.push_back("Idempotency-Key: " + request.key);
  http.body = request.body.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  const absl::StatusOr<HttpResponse> response =
      co_await SendInTurn(context, std::move(http), "", request.send_by);
  if (!response.ok()) co_return AdyenAnswer{.error = std::string(response.status().message())};
  AdyenAnswer answer = AnswerOf(*response);
  if (response->status == 429) context.throttle.NoteRefusal(absl::Now());
  if (answer.refuses_key) context.health.NoteRefusedKey();
  Log(answer.ok ? Level::kDebug : Level::kInfo, "the processor answered",
      {{"resource_id", context.resource_id}, {"answer", answer.error}});
  co_return answer;
}

bool IsOnLoopback(const ProcessorCredentials& credentials) {
  return Address{HostOf(credentials)}.IsLoopback();
}

bool IsLiveAtAdyen(const ProcessorCredentials& credentials) {
  return !IsOnLoopback(credentials) && HostOf(credentials) != "checkout-test.adyen.com";
}

std::optional<int64_t> ToAdyenAmount(int64_t amount, std::string_view currency) {
  return Scale(amount, HasMoreDecimals(currency), HasNoDecimals(currency));
}

std::optional<int64_t> FromAdyenAmount(int64_t amount, std::string_view currency) {
  return Scale(amount, HasNoDecimals(currency), HasMoreDecimals(currency));
}

}  // namespace oncepay
