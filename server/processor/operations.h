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

// Reads {{processor/operation_columns}}, which leave out the payment. `asked` is a time on this
// machine's clock from before the statement began.
Operation ReadOperation(const Row& row, absl::Time asked);

struct LeaseTerms {
  std::string_view account;
  // Nothing is leased unless the account still has this id.
  std::string_view account_id;
  bool prepares_charges;
  size_t count;
  // Bulk work is taken only while fewer than this have been.
  size_t bulk_count;
  // No work is due before this. It spares the search the dead rows that a long snapshot keeps.
  absl::Time since;
  absl::Duration duration;
};

// The earliest due time of any operation, or the present.
absl::StatusOr<absl::Time> EarliestDue(Session& session);

// Takes due operations, fairly. They may be sent only if this returns them, that is, once the
// lease, and with it the request, is as durable as any answer.
absl::StatusOr<std::vector<Operation>> Lease(Session& session, const LeaseTerms& terms);

// Settles or reschedules. A report is ignored if its lease has been superseded, or if it has been
// recorded already, so after an error all may be given again. Returns how many counted.
absl::StatusOr<size_t> Record(Session& session, std::span<const Attempted> attempts);

}  // namespace oncepay
