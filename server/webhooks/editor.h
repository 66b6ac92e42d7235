#pragma once

#include <functional>
#include <variant>

#include "idempotency/engine.h"
#include "idempotency/request.h"
#include "webhooks/endpoint.h"
#include "webhooks/options.h"
#include "webhooks/signing_keys.h"

namespace oncepay {

using EndpointEdit =
    std::variant<pb::CreateWebhookEndpointRequest, pb::DeleteWebhookEndpointRequest,
                 pb::RotateWebhookSecretRequest, pb::PauseWebhookEndpointRequest,
                 pb::ResumeWebhookEndpointRequest>;

// The mutations of WebhookService. Each answer is an endpoint, and so no secret is ever stored.
class EndpointEditor {
 public:
  struct Call;

  EndpointEditor(Engine& engine, WebhookOptions options, SigningKeys keys,
                 const std::function<void()>& on_commit);

  void Submit(Caller caller, std::optional<Key> key, EndpointEdit edit, Reply<Answer> reply);

  // As its owner is shown it: `whsec_` and Base64.
  absl::StatusOr<std::string> SecretOf(std::string_view user,
                                       const pb::WebhookEndpoint& endpoint) const;

 private:
  const WebhookOptions options_;
  const SigningKeys keys_;
  Lane<Call> lane_;
};

}  // namespace oncepay
