#pragma once

#include "adapters/adapter.h"

namespace oncepay {

// As Adapter::Read.
Task<absl::StatusOr<Observation>> ReadAtStripe(const Context& context,
                                               const PaymentRecords& records);

}  // namespace oncepay
