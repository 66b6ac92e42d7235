#include "webhooks/endpoint.h"

#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "webhooks/webhooks_sql.h"

namespace oncepay {

Endpoint ReadEndpoint(const Row& row) {
  Endpoint endpoint{
      .user = row.String("user_id"), .slot = row.Int("slot"), .version = row.Int("version")};
  if (row.Int("failures") > 0) endpoint.failures = {row.Int("failures"), row.Time("failing_since")};
  pb::WebhookEndpoint& shown = endpoint.shown;
  shown.set_id(row.Text("id"));
  shown.set_url(row.Text("url"));
  for (const std::string_view type :
       absl::StrSplit(row.Text("event_types"), ' ', absl::SkipEmpty()))
    shown.add_event_types(type);
  shown.set_state(row.Bool("paused") ? pb::WEBHOOK_STATE_PAUSED : pb::WEBHOOK_STATE_ACTIVE);
  shown.set_delivered_sequence(row.Int("delivered_sequence"));
  shown.set_actor(row.Text("actor"));
  shown.set_signing_key_id(row.Text("signing_key_id"));
  endpoint.previous_signing_key_id = row.Text("previous_signing_key_id");
  shown.set_last_error(row.Text("last_error"));
  *shown.mutable_create_time() = ToTimestamp(row.Time("created_at"));
  shown.set_secret_version(static_cast<int>(row.Int("secret_version")));
  if (row.TextOrNull("previous_secret_expires_at"))
    *shown.mutable_previous_secret_expire_time() =
        ToTimestamp(row.Time("previous_secret_expires_at"));
  return endpoint;
}

absl::StatusOr<std::vector<Endpoint>> EndpointsOf(Session& session, const std::string& user) {
  return session.Query(webhooks_sql::kList, Params().Set("user_id", user), ReadEndpoint);
}

absl::StatusOr<pb::WebhookEndpoint> GetWebhookEndpoint(Session& session, const std::string& user,
                                                       const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Endpoint> endpoints, EndpointsOf(session, user));
  for (const Endpoint& endpoint : endpoints) {
    if (endpoint.shown.id() == id) return endpoint.shown;
  }
  return NotFound("webhook endpoint");
}

absl::StatusOr<pb::ListWebhookEndpointsResponse> ListWebhookEndpoints(
    Session& session, const std::string& user, const pb::ListWebhookEndpointsRequest& /*request*/) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Endpoint> endpoints, EndpointsOf(session, user));
  pb::ListWebhookEndpointsResponse response;
  for (const Endpoint& endpoint : endpoints) *response.add_endpoints() = endpoint.shown;
  return response;
}

}  // namespace oncepay
