#pragma once

#include <memory>
#include <string>
#include <vector>

#include "processor/processor.h"
#include "processor/throttle.h"

namespace oncepay {

inline constexpr std::string_view kStripeName = "stripe";

struct StripeOptions {
  std::string url = "https://api.stripe.com";
  std::string api_key;
  std::vector<std::string> webhook_secrets;
};

std::unique_ptr<Processor> NewStripe(StripeOptions options, Throttle& throttle,
                                     absl::Duration action_timeout);

}  // namespace oncepay
