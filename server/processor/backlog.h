// What operators see of owed work, and can do about it.
#pragma once

#include <string>
#include <vector>

#include "base/periodic.h"
#include "postgres/pool.h"
#include "processor/processor.h"

namespace oncepay {

struct OwedWork {
  // Of its payment, only the id and the currency are set.
  Operation operation;
  std::string processor;
  absl::Time create_time;
  absl::Time due_time;
  std::string last_error;
  bool being_sent = false;
};

inline constexpr int64_t kMostListedOperations = 1000;

// Oldest first. An `id`, of an operation or of what waits for it, selects that one.
absl::StatusOr<std::vector<OwedWork>> ListOwedWork(Pool& pool, absl::Duration older_than,
                                                   const std::string& id = "");

// Both refuse while an attempt is under way.
absl::Status RetryNow(Pool& pool, const std::string& id);
// Records what an operator has found out, and says what was recorded. A captured amount of 0 stands
// for the operation's own; a smaller one must be confirmed.
absl::StatusOr<std::string> Resolve(Pool& pool, const std::string& id, Outcome outcome,
                                    bool partial_is_confirmed);

// Publishes the age of the oldest work owed to any processor, and warns when it is too old.
// Also counts open discrepancies and the payments that cannot be read.
class BacklogMonitor {
 public:
  explicit BacklogMonitor(Pool& pool);

 private:
  absl::Status Check(Pool& pool);

  absl::Time warned_ = absl::InfinitePast();
  Periodic thread_;
};

}  // namespace oncepay
