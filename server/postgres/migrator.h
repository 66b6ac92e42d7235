#pragma once

#include "absl/status/statusor.h"
#include "postgres/pool.h"

namespace oncepay {

// Applies the migrations that the database lacks, all or none, and returns their number.
// Replicas may do so together: one applies them while the others wait, for up to ten minutes.
absl::StatusOr<int> Migrate(Pool& pool);

// Spreads the per-user tables of a Citus database over its workers, unless they already are.
// Writes wait until the rows are copied, for up to a day.
absl::Status Distribute(Pool& pool);

// Fails unless every migration of this build is applied, unchanged. Later ones are allowed, so
// that old replicas can restart during a rolling upgrade.
absl::Status CheckSchema(Pool& pool);

}  // namespace oncepay
