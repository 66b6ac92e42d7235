#pragma once

#include <string>

#include "absl/synchronization/mutex.h"

namespace oncepay {

// Whether this replica has shown that its credentials are its account's. Until it has, it leaves
// all of that account's work to others. Thread-safe.
class Proof {
 public:
  // Account::id, or empty.
  std::string account_id() const {
    const absl::MutexLock lock(mutex_);
    return account_id_;
  }
  bool holds() const { return !account_id().empty(); }

  void Set(std::string account_id) {
    const absl::MutexLock lock(mutex_);
    account_id_ = std::move(account_id);
  }

 private:
  mutable absl::Mutex mutex_;
  std::string account_id_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace oncepay
