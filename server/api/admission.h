#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "base/pushback.h"

namespace oncepay {

// Sheds calls before they cost anything, and keeps one user from taking all the room. Thread-safe.
class Admission {
 public:
  // Calls that wait for a change are cheap and long, so they are counted apart.
  struct Load {
    size_t calls = 0;
    size_t waits = 0;
    size_t bytes = 0;
  };

  explicit Admission(size_t calls_per_user) : calls_per_user_(calls_per_user) {}

  // A call enters the server, and once its user is known, that user's share.
  absl::Status Enter(const Load& load);
  absl::Status EnterAs(const std::string& user, const Load& load);
  // `user` is empty if EnterAs did not succeed.
  void Leave(const std::string& user, const Load& load);

 private:
  struct Share {
    Load load;
    Pushback pushback;
  };

  const size_t calls_per_user_;
  absl::Mutex mutex_;
  Load total_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, Share> users_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace oncepay
