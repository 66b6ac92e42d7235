#pragma once

#include "adapters/stripe/objects.h"
#include "domain/resources.h"

namespace oncepay {

pb::FailureAdvice AdviceOn(const StripeFailure& failure);

}  // namespace oncepay
