#pragma once

#include <ostream>

#include "adapters/adapter.h"

namespace oncepay {

// Makes each kind of request in an Adyen test account, and prints a line for each step. Holds need
// a stored card, and are skipped without one. It sends nothing to a live account.
absl::Status CheckAdyen(const ProcessorCredentials& credentials, const std::string& payment_method,
                        const std::string& customer, std::ostream& out);

}  // namespace oncepay
