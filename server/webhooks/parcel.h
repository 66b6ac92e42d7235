#pragma once

#include "payments/v1/event_service.pb.h"
#include "webhooks/courier.h"
#include "webhooks/endpoint.h"
#include "webhooks/signing_keys.h"

namespace oncepay {

// One attempt's request, signed as Standard Webhooks describes.
Courier::Parcel Pack(const pb::Event& event, const Endpoint& endpoint, const SigningKeys& keys,
                     absl::Time now);

}  // namespace oncepay
