#pragma once

#include <ostream>

#include "adapters/adapter.h"

namespace oncepay {

// Takes a few payments through the adapter in a Stripe test account, with no database, and prints a
// line for each step. It stops at the first that goes wrong, and sends nothing with a live key.
absl::Status CheckStripe(const ProcessorCredentials& credentials, std::ostream& out);

}  // namespace oncepay
