#pragma once

// Transitions as table parameters, for the statements that write them.

#include "domain/transition.h"
#include "jobs/reservation.h"
#include "payments/rows.h"

namespace oncepay {

// The kind of job that an operation is stored as. Its subject is the attempt or the refund.
inline constexpr std::string_view kOperationJob = "operation";

// Reads {{payments/operation_columns}}. `asked` is a time on this machine's clock from before the
// statement began.
Operation ReadOperation(const Row& row, absl::Time asked);

struct OwnedTransition {
  OwnedTransition(std::string owner, std::string_view cause, Transition taken);

  std::string user;
  // Of its event.
  std::string actor;
  Transition transition;
  // As answers and events hold them. The second is set for a refund or a dispute.
  std::string resource;
  std::optional<std::string> related_payment;
};
using Transitions = std::vector<const OwnedTransition*>;

// Each of these adds columns to `@changes`, which has a row for each transition.
// `user_id`, and `subject`: the id of its payment, refund or dispute. It comes first.
Params Naming(const Transitions& transitions);
// The fields of its refund or its dispute, or with `of_payment`, of its payment.
void AddFields(const Transitions& transitions, bool of_payment, Fields fields, Params& params);
// What {{payments/new_events}} needs.
void AddEvents(const Transitions& transitions, Params& params);

struct OwedJob {
  const std::string& user;
  const std::string& subject;
  // Null for a row that owes nothing.
  const Operation* operation;
  // It replaces one that a replica holds, and keeps that lease.
  bool is_leased = false;
};
// What {{payments/new_jobs}} needs, for each row. It leases the operations for which `reservation`
// has room. `priority` is that of those that are awaited.
void AddOperations(const std::vector<OwedJob>& rows, Priority priority, Reservation& reservation,
                   Params& params);

}  // namespace oncepay
