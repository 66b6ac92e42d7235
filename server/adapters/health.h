#pragma once

#include <atomic>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace oncepay {

// What one replica's requests have shown of an account. Any answer ends an outage. Thread-safe.
class Health {
 public:
  void NoteSent(absl::Time now) {
    const absl::MutexLock lock(mutex_);
    if (++sent_ == kInARow) silent_since_ = now;
  }
  // An error of the processor's own is no answer.
  void NoteEnded(bool was_answered) {
    const absl::MutexLock lock(mutex_);
    failed_ = was_answered ? 0 : failed_ + 1;
    if (was_answered) sent_ = 0;
  }
  // Whether several requests in a row have failed, or have hung for that long.
  bool IsDown(absl::Time now, absl::Duration patience) const {
    const absl::MutexLock lock(mutex_);
    return failed_ >= kInARow || (sent_ >= kInARow && now - silent_since_ >= patience);
  }

  void NoteRefusedKey() { key_was_refused_ = true; }
  // Whether the processor has refused the key since the last call.
  bool TakeRefusedKey() { return key_was_refused_.exchange(false); }

 private:
  static constexpr int64_t kInARow = 3;

  mutable absl::Mutex mutex_;
  // Since the last answer.
  int64_t sent_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t failed_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Time silent_since_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> key_was_refused_ = false;
};

}  // namespace oncepay
