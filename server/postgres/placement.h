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

// Runs `SELECT function(@any_user, @schema, ...) AS rows` once for each node, each time in a
// transaction of its own, with `params_for` that node's indexes. The function returns a JSON array
// of rows, which `each` gets with the index that their `position` stands for. Only UNAVAILABLE is
// an error: after a lock or a fault, a node has no rows and has written nothing.
absl::Status CallOnEachNode(Session& session, std::string_view statement, const Nodes& nodes,
                            const std::vector<std::string>& users,
                            absl::FunctionRef<Params(const Indexes&)> params_for,
                            absl::FunctionRef<void(size_t index, const Row&)> each);

}  // namespace oncepay
