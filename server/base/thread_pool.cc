#include "base/thread_pool.h"

#include <utility>

namespace oncepay {

ThreadPool::ThreadPool(int threads) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this] {
      while (auto job = NextJob()) job();
    });
  }
}

void ThreadPool::Submit(absl::AnyInvocable<void()> job) {
  const absl::MutexLock lock(mutex_);
  jobs_.push_back(std::move(job));
  changed_.Signal();
}

void ThreadPool::Finish() {
  {
    const absl::MutexLock lock(mutex_);
    finishing_ = true;
    changed_.SignalAll();
  }
  threads_.clear();
}

absl::AnyInvocable<void()> ThreadPool::NextJob() {
  const absl::MutexLock lock(mutex_);
  while (jobs_.empty() && !finishing_) changed_.Wait(&mutex_);
  if (jobs_.empty()) return nullptr;
  auto job = std::move(jobs_.front());
  jobs_.pop_front();
  return job;
}

}  // namespace oncepay
