#pragma once

#include "oncepay/client.h"

namespace oncepay::cli {

// Redacts the given payment, or every one that the filters select. With a payer, it also deletes
// that payer's saved methods.
absl::Status Redact(const Client& client, bool json);

}  // namespace oncepay::cli
