// Where the processor's statement and ours disagree.
#pragma once

#include <string>
#include <vector>

#include "adapters/adapter.h"
#include "payments/rows.h"
#include "postgres/pool.h"

namespace oncepay {

struct NewDiscrepancy {
  // The same whenever it is found again.
  std::string id() const;

  Discrepancy found;
  std::string account;
  // These are empty where they are not known.
  OwnedId payment;
  std::string currency;
  // Only for a line that belongs to no payment.
  std::string line_id;
};

// One that has been closed stays so, unless its amounts have changed.
absl::Status RecordDiscrepancy(Session& session, const NewDiscrepancy& discrepancy);

pb::Discrepancy ReadDiscrepancy(const Row& row);

inline constexpr int64_t kMostListedDiscrepancies = 1000;
// With their users: those whose money moved in that period, or that were found since then. Oldest
// first.
absl::StatusOr<std::vector<pb::Discrepancy>> ListOpenDiscrepancies(
    Session& session, const Period& period = {absl::InfinitePast(), absl::InfiniteFuture()},
    absl::Time found_since = absl::InfiniteFuture());
// Within a transaction. A refusal is a CallerError, and has written nothing.
absl::StatusOr<pb::Discrepancy> CloseDiscrepancy(Session& session, const std::string& id,
                                                 const std::string& note, const Actor& actor);

}  // namespace oncepay
