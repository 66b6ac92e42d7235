#include "base/periodic.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

namespace oncepay {

Periodic::Periodic(absl::Duration interval, absl::AnyInvocable<void()> task)
    : thread_([this, interval, task = std::move(task)]() mutable {
        while (true) {
          {
            const absl::MutexLock lock(mutex_);
            mutex_.AwaitWithTimeout(absl::Condition(&woken_), interval);
            if (stopping_) return;
            woken_ = false;
          }
          task();
        }
      }) {}

void Periodic::Wake() {
  const absl::MutexLock lock(mutex_);
  woken_ = true;
}

void Periodic::Stop() {
  {
    const absl::MutexLock lock(mutex_);
    stopping_ = woken_ = true;
  }
  if (thread_.joinable()) thread_.join();
}

}  // namespace oncepay
