#pragma once

#include "processor/stripe/client.h"

namespace oncepay {

// Makes one attempt at an operation.
Report AttemptAtStripe(const StripeClient& client, const Operation& operation,
                       absl::Duration action_timeout);

}  // namespace oncepay
