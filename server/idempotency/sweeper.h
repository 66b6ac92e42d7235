#pragma once

#include "postgres/session.h"

namespace oncepay {

// Deletes some expired keys, and returns whether more are left. It only frees space: an expired key
// is new either way.
absl::StatusOr<bool> SweepKeys(Session& session);

}  // namespace oncepay
