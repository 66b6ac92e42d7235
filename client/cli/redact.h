#pragma once

#include "oncepay/client.h"

namespace oncepay::cli {

// Redacts the given payment, or every payment of the given customer.
absl::Status Redact(const Client& client, bool json);

}  // namespace oncepay::cli
