#pragma once

// What operators see of the operations that are owed, and can do about them.

#include "postgres/pool.h"
#include "processing/observations.h"

namespace oncepay {

struct OwedOperation {
  Operation operation;
  OperationPlace place;
  std::string currency;

  absl::Time create_time;
  // Absent if it is accepted, and waits for a webhook.
  std::optional<absl::Time> due_time;
  std::string last_error;
  bool is_being_sent = false;
};

inline constexpr int64_t kMostListedOperations = 1000;

// Oldest first. An `id`, of an operation or of what waits for it, selects that one.
absl::StatusOr<std::vector<OwedOperation>> ListOwedOperations(Pool& pool,
                                                              const Processing& processing,
                                                              absl::Duration older_than,
                                                              const std::string& id = "");

// Both refuse while a try is under way.
absl::Status RetryNow(Pool& pool, const Processing& processing, const std::string& id);
// Records what an operator has found out, and says what was recorded. A captured amount of 0 stands
// for the operation's own; a smaller one must be confirmed.
absl::StatusOr<std::string> Resolve(Pool& pool, const Processing& processing, const std::string& id,
                                    Outcome outcome, bool partial_is_confirmed);

}  // namespace oncepay
