#pragma once

#include "http/client.h"
#include "webhooks/endpoint.h"
#include "webhooks/options.h"
#include "webhooks/signing_keys.h"
#include "webhooks/window.h"

namespace oncepay {

// One try's request, signed as Standard Webhooks describes. `options` must outlive it.
HttpRequest SignedRequest(const pb::Event& event, const Endpoint& endpoint, const SigningKeys& keys,
                          const WebhookOptions& options);

DeliveryResult ResultOf(const absl::StatusOr<HttpResponse>& response);

}  // namespace oncepay
