#include "webhooks/request.h"

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "base/json.h"

namespace oncepay {

HttpRequest SignedRequest(const pb::Event& event, const Endpoint& endpoint, const SigningKeys& keys,
                          const WebhookOptions& options) {
  const pb::WebhookEndpoint& shown = endpoint.shown;
  std::string body = absl::StrCat(R"({"type":")", event.type(), R"(","timestamp":)",
                                  ToJson(event.create_time()), R"(,"data":)", ToJson(event), "}");
  const absl::Time now = absl::Now();
  const int64_t timestamp = absl::ToUnixSeconds(now);
  const std::string signed_text = absl::StrCat(event.id(), ".", timestamp, ".", body);
  const auto sign = [&](const std::string& key_id, int version) -> std::string {
    const auto secret = keys.SecretOf(key_id, endpoint.user, shown.id(), version);
    return secret ? " v1," + absl::Base64Escape(HmacSha256(*secret, signed_text)) : "";
  };
  std::string signatures = sign(shown.signing_key_id(), shown.secret_version());
  if (now < ToTime(shown.previous_secret_expire_time()))
    signatures += sign(endpoint.previous_signing_key_id, shown.secret_version() - 1);
  return {
      .url = shown.url(),
      .method = "POST",
      .headers = {"Content-Type: application/json", "webhook-id: " + event.id(),
                  absl::StrCat("webhook-timestamp: ", timestamp),
                  "webhook-signature:" + signatures},
      .body = std::move(body),
      .deadline = now + absl::Seconds(15),
      .ca_file = options.ca_file,
      .may_dial = [&options, is_https = absl::StartsWithIgnoreCase(shown.url(), "https:")](
                      const Ip& address) { return MayDial(address, is_https, options.allowed); }};
}

DeliveryResult ResultOf(const absl::StatusOr<HttpResponse>& response) {
  if (absl::IsPermissionDenied(response.status()))
    return {.error =
                "Not dialled: the URL must be HTTPS on a public address, unless --webhook-allow "
                "has its range."};
  if (!response.ok())
    return {.error = absl::StrCat("No answer: ", response.status().message(), ".")};
  const int status = response->status;
  if (status / 100 == 2) return {status};
  return {status,
          absl::StrCat("The receiver answered ", status,
                       status < 400 ? ", and redirects are not followed." : "."),
          response->retry_after};
}

}  // namespace oncepay
