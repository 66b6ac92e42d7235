#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "base/call.h"
#include "base/periodic.h"
#include "postgres/pool.h"

namespace oncepay {

// Waits for rows to change on behalf of any number of calls, with one thread and one statement.
// It checks when woken, which covers this replica's commits, and every 100 ms, for the others'.
class Waiters {
 public:
  struct Wait {
    std::string user;
    std::string subject;
    absl::Time until;
    absl::AnyInvocable<bool()> is_cancelled;
    // True if the change has come; false at `until`. An error if the call is cancelled, the
    // database is away or the server is draining.
    Reply<bool> reply;
    // What it waits for, if its statement knows several things.
    std::string_view goal;
    // If set, it gets the row that ends the wait, before the reply.
    std::function<void(const Row&)> read;
  };

  // `sql` takes `@waits (user_id, subject, goal)`, and returns the positions whose wait is over. A
  // row with no position goes to `on_other_row`.
  Waiters(Pool& pool, std::string_view sql, std::function<void(const Row&)> on_other_row = {});

  void Add(Wait wait);
  void Wake() {
    if (has_waits_) thread_.Wake();
  }
  // Ends all waits, present and future.
  void Drain();

 private:
  void Check();

  Pool& pool_;
  const std::string_view sql_;
  const std::function<void(const Row&)> on_other_row_;
  absl::Mutex mutex_;
  std::vector<Wait> added_ ABSL_GUARDED_BY(mutex_);
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
  std::atomic<bool> has_waits_ = false;
  std::vector<Wait> waits_;  // Only the thread's.
  Periodic thread_;
};

}  // namespace oncepay
