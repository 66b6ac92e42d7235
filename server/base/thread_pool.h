#pragma once

#include <deque>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/synchronization/mutex.h"

namespace oncepay {

// Runs blocking jobs in order of arrival. Its owner bounds how many it submits.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool() { Finish(); }

  void Submit(absl::AnyInvocable<void()> job);
  // Returns once every submitted job has run.
  void Finish();

 private:
  // Empty once there will be no more.
  absl::AnyInvocable<void()> NextJob();

  absl::Mutex mutex_;
  absl::CondVar changed_;
  std::deque<absl::AnyInvocable<void()>> jobs_ ABSL_GUARDED_BY(mutex_);
  bool finishing_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace oncepay
