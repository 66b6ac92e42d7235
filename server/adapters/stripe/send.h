#pragma once

#include "adapters/adapter.h"

namespace oncepay {

// As Adapter::Send.
Task<Report> SendOperationToStripe(const Context& context, const Operation& operation,
                                   const Attempt& attempt, const pb::Payment& payment);

}  // namespace oncepay
