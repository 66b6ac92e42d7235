#pragma once

#include <string>

#include "postgres/session.h"

namespace oncepay {

// Deletes events that are older than `retention`, from the start of each feed and so with no gap.
// Any number of replicas may do so.
class Pruner {
 public:
  explicit Pruner(absl::Duration retention) : retention_(retention) {}

  // As a Sweep.
  absl::StatusOr<bool> operator()(Session& session);

 private:
  // Returns how many it has deleted.
  absl::StatusOr<int64_t> Prune(Session& session, const std::string& user) const;

  absl::Duration retention_;
  // These two are about the round over all users that is under way.
  std::string last_user_;
  bool has_left_some_ = false;
};

}  // namespace oncepay
