#pragma once

#include "adapters/json.h"
#include "domain/attempt.h"

namespace oncepay {

// For an answer whose resultCode is Refused, Cancelled or Error.
Outcome DeclineOf(const Json& answer);

}  // namespace oncepay
