#pragma once

// What operators see of the operations that are owed, and can do about them.

#include "base/call.h"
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
absl::StatusOr<std::vector<OwedOperation>> ListOwedOperations(Session& session,
                                                              const Processing& processing,
                                                              absl::Duration older_than,
                                                              const std::string& id = "");

// What an operator has found out. A captured amount of 0 stands for the operation's own; a smaller
// one must be confirmed.
struct Resolution {
  Outcome outcome{};
  bool partial_is_confirmed = false;
};

// Both are for a transaction, and return the operation as it was. Both refuse while a try is under
// way, and a refusal, which is a CallerError, has written nothing.
absl::StatusOr<OwedOperation> RetryNow(Session& session, const Processing& processing,
                                       const std::string& id, const Actor& actor);
absl::StatusOr<OwedOperation> Resolve(Session& session, const Processing& processing,
                                      const std::string& id, Resolution resolution,
                                      const Actor& actor);

}  // namespace oncepay
