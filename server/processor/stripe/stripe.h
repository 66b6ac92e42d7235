#pragma once

#include <memory>
#include <string>
#include <vector>

#include "accounts/accounts.h"
#include "processor/processor.h"
#include "processor/stripe/access.h"
#include "processor/throttle.h"

namespace oncepay {

inline constexpr std::string_view kStripeName = "stripe";

// A little under the limits that Stripe documents, since requests bunch up on their way.
inline RateLimits StripeRateLimits(const StripeOptions& options) {
  return {options.IsLive() ? 96.0 : 24.0, 24};
}

// `access` and `throttle` must outlive it.
std::unique_ptr<Processor> NewStripe(StripeAccess& access, Throttle& throttle,
                                     absl::Duration action_timeout);

// Each of their questions may take `timeout`, or until `abandon`. They are too few for the rate.
ProcessorCredentials StripeCredentials(const StripeOptions& options, absl::Duration timeout,
                                       const std::atomic<bool>& abandon);

}  // namespace oncepay
