#include "base/thread_pool.h"

namespace oncepay {

ThreadPool::~ThreadPool() {
  const absl::MutexLock lock(
      mutex_, absl::Condition(+[](size_t* count) { return *count == 0; }, &unfinished_));
  is_closing_ = true;
  changed_.SignalAll();
}

void ThreadPool::Submit(absl::AnyInvocable<void()> work) {
  const absl::MutexLock lock(mutex_);
  waiting_.push_back(std::move(work));
  if (std::min(++unfinished_, most_threads_) > threads_.size())
    threads_.emplace_back([this] { Work(); });
  changed_.Signal();
}

void ThreadPool::Work() {
  const absl::MutexLock lock(mutex_);
  while (!is_closing_) {
    if (waiting_.empty()) {
      changed_.Wait(&mutex_);
      continue;
    }
    absl::AnyInvocable<void()> work = std::move(waiting_.front());
    waiting_.pop_front();
    mutex_.unlock();
    std::exchange(work, nullptr)();
    mutex_.lock();
    --unfinished_;
  }
}

}  // namespace oncepay
