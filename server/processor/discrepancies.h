// Where the processor's book and ours disagree.
#pragma once

#include <string>
#include <vector>

#include "domain/observe.h"
#include "postgres/pool.h"

namespace oncepay {

struct StoredDiscrepancy {
  Discrepancy found;
  std::string processor;
  // These three are empty where they are not known.
  std::string user;
  std::string payment_id;
  std::string currency;
  // These two are given by the database.
  std::string id;
  absl::Time create_time;
};

// Does nothing if it has been recorded before, even if that has been closed.
absl::Status RecordDiscrepancy(Session& session, const StoredDiscrepancy& discrepancy);

inline constexpr int64_t kMostListedDiscrepancies = 1000;
// Oldest first.
absl::StatusOr<std::vector<StoredDiscrepancy>> ListOpenDiscrepancies(Pool& pool);
absl::Status CloseDiscrepancy(Pool& pool, const std::string& id, const std::string& note);

}  // namespace oncepay
