#pragma once

#include <functional>
#include <string>
#include <vector>

#include "accounts/proof.h"
#include "base/periodic.h"
#include "base/thread_pool.h"
#include "postgres/pool.h"
#include "processor/looks.h"
#include "processor/processor.h"

namespace oncepay {

// Leases the looks that are due, has the processor make them, and records what it saw. It shares no
// thread with the Worker, so no number of looks holds up a checkout.
class Looker {
 public:
  // `timeout` bounds one look. `on_commit` is called after some have been recorded.
  Looker(Pool& pool, std::string name, const Proof& proof, Processor& processor,
         absl::Duration timeout, std::function<void()> on_commit);
  // Abandons the looks under way, and releases their leases if it can.
  ~Looker();

  // Says that a look may be due. Without it, it finds out within 200 ms.
  void Wake() { thread_.Wake(); }

 private:
  static constexpr int kThreads = 16;

  absl::Status RunOnce();
  void Make(LeasedLook look, absl::Time deadline);
  absl::Status Record(absl::Time deadline);

  Pool& pool_;
  const std::string name_;
  const Proof& proof_;
  Processor& processor_;
  const absl::Duration timeout_;
  const std::function<void()> on_commit_;
  // These two are only the thread's.
  int64_t unrecorded_ = 0;
  absl::Time holds_swept_ = absl::InfinitePast();
  std::atomic<bool> abandon_ = false;
  absl::Mutex mutex_;
  std::vector<LeasedLook> made_ ABSL_GUARDED_BY(mutex_);
  ThreadPool threads_{kThreads};
  Periodic thread_;
};

}  // namespace oncepay
