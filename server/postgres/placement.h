#pragma once

#include <string>
#include <vector>

#include "postgres/session.h"

namespace oncepay {

// The indexes of `users`, grouped by the node that Citus keeps their rows on; without Citus, one
// group. It only saves round trips: Citus still routes every row, wherever it is sent.
absl::StatusOr<std::vector<std::vector<size_t>>> GroupByNode(Session& session,
                                                             const std::vector<std::string>& users);

}  // namespace oncepay
