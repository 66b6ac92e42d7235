// An endpoint as a row.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/resources.h"
#include "payments/v1/webhook_service.pb.h"
#include "postgres/session.h"

namespace oncepay {

// How often an event's delivery has failed, and since when.
struct Failures {
  int64_t count = 0;
  absl::Time since;
};

struct Endpoint {
  std::string user;
  pb::WebhookEndpoint shown;
  int64_t slot = 0;
  // Raised by every change that its sender must heed.
  int64_t version = 0;
  // Of the event after `delivered_sequence`.
  Failures failures;
  // Of the secret before the last rotation.
  std::string previous_signing_key_id;
};

// Reads a whole row of webhook_endpoints.
Endpoint ReadEndpoint(const Row& row);

absl::StatusOr<std::vector<Endpoint>> EndpointsOf(Session& session, const std::string& user);
absl::StatusOr<pb::WebhookEndpoint> GetWebhookEndpoint(Session& session, const std::string& user,
                                                       const std::string& id);
absl::StatusOr<pb::ListWebhookEndpointsResponse> ListWebhookEndpoints(
    Session& session, const std::string& user, const pb::ListWebhookEndpointsRequest& request);

}  // namespace oncepay
