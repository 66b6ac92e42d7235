#pragma once

#include <memory>
#include <string>

#include "processor/processor.h"
#include "processor/throttle.h"

namespace oncepay {

struct StripeOptions {
  std::string url = "https://api.stripe.com";
  std::string api_key;
};

// PaymentIntents and Refunds.
std::unique_ptr<Processor> NewStripe(StripeOptions options, Throttle& throttle);

}  // namespace oncepay
