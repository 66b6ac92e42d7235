#pragma once

#include <string>
#include <vector>

#include "postgres/session.h"

namespace oncepay {

// Indexes into a batch, grouped by the node that Citus keeps their users' rows on.
using Indexes = std::vector<size_t>;
using Nodes = std::vector<Indexes>;

// Without Citus, one group. It only saves round trips: Citus still routes every row, wherever it is
// sent.
absl::StatusOr<Nodes> GroupByNode(Session& session, const std::vector<std::string>& users);

}  // namespace oncepay
