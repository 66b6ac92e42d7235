#pragma once

#include "processor/stripe/client.h"

namespace oncepay {

// As Processor::Look.
absl::StatusOr<Observation> LookAtStripe(const StripeClient& client, const PaymentRecords& records);

}  // namespace oncepay
