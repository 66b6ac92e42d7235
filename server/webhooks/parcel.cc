#include "webhooks/parcel.h"

#include "absl/strings/escaping.h"
#include "base/crypto.h"
#include "base/json.h"

namespace oncepay {

Courier::Parcel Pack(const pb::Event& event, const Endpoint& endpoint, const SigningKeys& keys,
                     absl::Time now) {
  const pb::WebhookEndpoint& shown = endpoint.shown;
  std::string body = absl::StrCat(R"({"type":")", event.type(), R"(","timestamp":)",
                                  ToJson(event.create_time()), R"(,"data":)", ToJson(event), "}");
  const int64_t timestamp = absl::ToUnixSeconds(now);
  const std::string signed_text = absl::StrCat(event.id(), ".", timestamp, ".", body);
  const auto sign = [&](const std::string& key_id, int version) -> std::string {
    const auto secret = keys.SecretOf(key_id, endpoint.user, shown.id(), version);
    return secret ? " v1," + absl::Base64Escape(HmacSha256(*secret, signed_text)) : "";
  };
  std::string signatures = sign(shown.signing_key_id(), shown.secret_version());
  if (now < ToTime(shown.previous_secret_expire_time()))
    signatures += sign(endpoint.previous_signing_key_id, shown.secret_version() - 1);
  return {shown.url(),
          {"webhook-id: " + event.id(), absl::StrCat("webhook-timestamp: ", timestamp),
           "webhook-signature:" + signatures},
          std::move(body)};
}

}  // namespace oncepay
