#pragma once

#include "absl/synchronization/mutex.h"
#include "base/periodic.h"
#include "postgres/pool.h"

namespace oncepay {

// This replica's key lifetime. The database keeps a note of each one in use, so that a late retry
// is judged by the shortest lifetime that its key could have had.
class KeyLifetime {
 public:
  KeyLifetime(Pool& pool, absl::Duration ttl);

  absl::Duration ttl() const { return ttl_; }

  // Makes sure that the note covers keys written within limits::kDatabaseWait. Thread-safe.
  absl::Status Announce(Session& session);

 private:
  absl::Status Record(Session& session);
  const absl::Duration ttl_;
  absl::Mutex mutex_;
  absl::Time announced_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  bool is_due_ ABSL_GUARDED_BY(mutex_) = false;
  // Renews the note ahead of a steady stream of calls, since all replicas share its row.
  Periodic renewer_;
};

}  // namespace oncepay
