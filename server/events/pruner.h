#pragma once

#include <string>

#include "base/periodic.h"
#include "postgres/pool.h"

namespace oncepay {

// Deletes events that are older than `retention`, from the start of each feed and so with no gap.
// Any number of replicas may do so.
class Pruner {
 public:
  Pruner(Pool& pool, absl::Duration retention, absl::Duration interval);

 private:
  absl::Status RunOnce();
  // Returns how many it has deleted.
  absl::StatusOr<int64_t> Prune(Session& session, const std::string& user) const;

  Pool& pool_;
  const absl::Duration retention_;
  // These two are only the thread's, and are about the round over all users that is under way.
  std::string last_user_;
  bool has_left_some_ = false;
  Periodic thread_;
};

}  // namespace oncepay
