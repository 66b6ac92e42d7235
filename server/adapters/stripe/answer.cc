#include "adapters/stripe/answer.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace oncepay {

StripeResult StripeResult::Of(const absl::StatusOr<HttpResponse>& response) {
  if (!response.ok()) return {.error = std::string(response.status().message())};
  auto json = nlohmann::json::parse(response->body, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) json = nlohmann::json::object();
  const StripeError theirs = StripeError::From(json["error"]);
  const int status = response->status;
  StripeResult result{.http_status = status,
                      .error = absl::StrCat("Stripe answered ", status, " ", theirs.failure.code),
                      .code = theirs.code,
                      .param = theirs.param};
  absl::StripTrailingAsciiWhitespace(&result.error);
  if (result.IsPaused()) return result;
  if (status == 200) {
    result.kind = Kind::kOk;
    result.body = std::move(json);
  } else if (status == 500 || status == 424 ||
             (status == 400 && theirs.type == "idempotency_error")) {
    result.kind = Kind::kStuck;
  } else if (status == 400 || status == 402 || status == 404) {
    // A bare status may be a proxy's.
    if (theirs.failure.code.empty() || theirs.code == "rate_limit") return result;
    result.kind = Kind::kRefused;
    result.refusal = theirs.failure;
  }
  return result;
}

}  // namespace oncepay
