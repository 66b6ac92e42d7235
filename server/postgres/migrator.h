// docs/architecture.md says how to write a migration.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "postgres/pool.h"

namespace oncepay {

struct Migration {
  std::string_view name;
  std::string_view text;
};

// This build's, in order.
std::vector<Migration> AllMigrations();

// Applies the migrations that the database lacks, one by one, while it serves; and returns their
// number. It goes on where an interrupted run stopped. Of several at once, one works and the others
// wait. A migration may wait ten minutes for its locks, and all may take a day.
absl::StatusOr<int> Migrate(const Database& database,
                            std::span<const Migration> migrations = AllMigrations());

// Spreads the per-user tables of a Citus database over its workers, unless they already are.
// Writes wait until the rows are copied, for up to a day.
absl::Status Distribute(Pool& pool);

// Fails unless every migration of this build is applied, unchanged, and CheckRelease passes. Later
// migrations are allowed, so that replicas can restart while the next release's long ones run.
absl::Status CheckSchema(Pool& pool);

// FAILED_PRECONDITION if the schema needs a later release than this one.
absl::Status CheckRelease(Session& session);

}  // namespace oncepay
