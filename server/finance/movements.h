#pragma once

// Our own record of the money that has moved, which says what reconciliation must compare.

#include "payments/rows.h"
#include "processing/sync_jobs.h"

namespace oncepay {

struct Movement {
  OwnedId payment;
  std::string account;
  absl::Time time = absl::InfiniteFuture();
};

// Within a transaction, has these payments compared in their accounts' next rounds. They may
// repeat.
absl::Status WantComparisons(Session& session, const std::vector<Movement>& moved);

// Does that for a part of the payments, of all users and accounts, whose money moved in that
// period. Moves `cursor` on, and returns whether more follow.
absl::StatusOr<bool> WantMovedPayments(Session& session, const Period& period, SyncCursor& cursor);

// The same again and again, each pass from the end of the last. One serves all accounts, so that an
// idle account costs nothing.
Sync SyncOfMovements(Pool& pool);

}  // namespace oncepay
