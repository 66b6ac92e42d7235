#pragma once

#include <deque>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/synchronization/mutex.h"

namespace oncepay {

// Runs blocking work in order of arrival, and starts a thread only when all that it has are busy.
// Its owner bounds how much it submits.
class ThreadPool {
 public:
  explicit ThreadPool(size_t most_threads) : most_threads_(most_threads) {}
  // Waits for all that has been submitted.
  ~ThreadPool();

  void Submit(absl::AnyInvocable<void()> work);

 private:
  void Work();

  const size_t most_threads_;
  absl::Mutex mutex_;
  absl::CondVar changed_;
  std::deque<absl::AnyInvocable<void()>> waiting_ ABSL_GUARDED_BY(mutex_);
  size_t unfinished_ ABSL_GUARDED_BY(mutex_) = 0;
  bool is_closing_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace oncepay
