#pragma once

#include "adapters/adapter.h"

namespace oncepay {

// As Adapter::Send and Adapter::Resume.
Task<Report> SendOperationToAdyen(const Context& context, const Operation& operation,
                                  const Attempt& attempt, const pb::Payment& payment);
Task<absl::StatusOr<std::vector<Notification>>> SendDetailsToAdyen(const Context& context,
                                                                   const Form& brought);

}  // namespace oncepay
