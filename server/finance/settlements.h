// The stored lines of the processor's statement.
#pragma once

#include <string>
#include <vector>

#include "payments/rows.h"
#include "processing/sync_jobs.h"

namespace oncepay {

// Within a transaction, stores each line under the payment that it names. Any other money but
// routine lines becomes a discrepancy, and a payout is noted for itemizing. Returns the payments.
// Harmless twice.
absl::StatusOr<std::vector<OwnedId>> StoreLines(Session& session, const std::string& account,
                                                std::span<const StatementLine> lines);

// As much of each line as Compare needs.
absl::StatusOr<absl::flat_hash_map<OwnedId, std::vector<StatementLine>>> ReadLinesOf(
    Session& session, const std::vector<OwnedId>& payments);

}  // namespace oncepay
