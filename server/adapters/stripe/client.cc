#include "adapters/stripe/client.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "adapters/request.h"
#include "base/limits.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

// As Stripe counts its limits: the method, and the path without its id.
std::string EndpointOf(const StripeRequest& request) {
  std::vector<std::string_view> parts = absl::StrSplit(request.path, '/');
  if (const size_t id = parts[0] == "checkout" ? 2 : 1; parts.size() > id) parts[id] = "";
  return absl::StrCat(request.method, " ", absl::StrJoin(parts, "/"));
}

HttpRequest ToHttp(const Context& context, const StripeRequest& request) {
  const ProcessorCredentials& credentials = context.credentials;
  HttpRequest http{
      .url = absl::StrCat(absl::StripSuffix(credentials.url, "/"), "/v1/", request.path),
      .method = request.method,
      .headers = {"Authorization: Bearer " + credentials.api_key,
                  "Stripe-Version: 2026-12-16.endive"}};
  if (!request.key.empty()) {
    http.headers.push_back("Idempotency-Key: " + request.key);
    http.body = EncodeForm(request.form);
  } else if (!request.form.empty()) {
    http.url = AddToQuery(http.url, request.form);
  }
  return http;
}

StripeResult Heed(const Context& context, const absl::StatusOr<HttpResponse>& response) {
  StripeResult result = StripeResult::Of(response);
  // A lock time-out concerns one object, and says nothing of the rate.
  if (result.http_status == 429 && result.code != "lock_timeout")
    context.throttle.NoteRefusal(absl::Now());
  if (result.http_status == 401) context.health.NoteRefusedKey();
  if (response.ok()) {
    Log(result.ok() ? Level::kDebug : Level::kInfo, "the processor answered",
        {{"resource_id", context.resource_id},
         {"answer", result.error},
         {"processor_request_id",
          std::string_view(response->request_id).substr(0, limits::kName)}});
  }
  return result;
}

}  // namespace

Task<StripeResult> SendToStripe(const Context& context, const StripeRequest& request) {
  co_return Heed(context, co_await SendInTurn(context, ToHttp(context, request),
                                              EndpointOf(request), request.send_by));
}

Report ReportOfFailure(const StripeResult& result) {
  if (result.kind != StripeResult::Kind::kRefused) return Unknown{result.error};
  return Outcome{Outcome::State::kFailed, 0, result.refusal.code, "", result.refusal.message};
}

}  // namespace oncepay
