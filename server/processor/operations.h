// The table of work that is owed to processors.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "postgres/session.h"
#include "processor/processor.h"

namespace oncepay {

struct Attempted {
  Operation operation;
  Report report;
};

// Reads {{processor/operation_columns}}, which leave out the payment. The kind is left out too,
// since it may be one that a later release has added.
Operation ReadOperation(const Row& row);

// Takes up to `count` due operations for `duration`. They may be sent only if this returns them,
// that is, once the lease, and with it the request, is as durable as any answer.
absl::StatusOr<std::vector<Operation>> Lease(Session& session, std::string_view processor,
                                             size_t count, absl::Duration duration);

// Settles or reschedules, all or none. A report under a lease that has been superseded is ignored.
// Returns how many counted.
absl::StatusOr<size_t> Record(Session& session, std::span<const Attempted> attempts);

}  // namespace oncepay
