#pragma once

#include <string>
#include <vector>

#include "payments/rows.h"
#include "processing/sync_jobs.h"

namespace oncepay {

// Adds to `moved` a part of the payments, of all users, whose money moved in that period by our own
// records. They may repeat, and be any account's. Moves `cursor` on, and returns whether more
// follow.
absl::StatusOr<bool> FindMovedPayments(Session& session, const Period& period, SyncCursor& cursor,
                                       std::vector<OwnedId>& moved);

}  // namespace oncepay
