#pragma once

#include "absl/synchronization/mutex.h"
#include "postgres/session.h"

namespace oncepay {

// This replica's key lifetime. The database keeps a note of each one in use, so that a late retry
// is judged by the shortest lifetime that its key could have had.
class KeyLifetime {
 public:
  explicit KeyLifetime(absl::Duration ttl) : ttl_(ttl) {}

  absl::Duration ttl() const { return ttl_; }

  // Makes sure that the note covers keys written within limits::kDatabaseWait. Thread-safe.
  absl::Status Announce(Session& session);

 private:
  const absl::Duration ttl_;
  absl::Mutex mutex_;
  absl::Time announced_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace oncepay
