#pragma once

#include <thread>

#include "absl/functional/any_invocable.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace oncepay {

// Runs a task on its own thread: at once, then whenever woken or `interval` after the last run.
// Declare it as the last member, so that it starts after and stops before what the task uses.
class Periodic {
 public:
  Periodic(absl::Duration interval, absl::AnyInvocable<void()> task);
  // Waits for a run that is under way.
  ~Periodic() { Stop(); }

  // Makes sure that a run starts after this call. Wakes that pile up share one run.
  void Wake();
  void Stop();

 private:
  absl::Mutex mutex_;
  bool woken_ ABSL_GUARDED_BY(mutex_) = true;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace oncepay
