#include "postgres/readers.h"

#include <algorithm>

#include "base/errors.h"
#include "base/limits.h"

namespace oncepay {

Readers::Readers(Pool& pool, int threads)
    : pool_(pool),
      threads_for_a_user_(threads - 1),
      watchdog_(absl::Milliseconds(100), [this] { RefuseOverdue(); }) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { Work(); });
}

Readers::~Readers() {
  const absl::MutexLock lock(mutex_);
  closing_ = true;
  changed_.SignalAll();
}

void Readers::Add(Job job) {
  absl::ReleasableMutexLock lock(mutex_);
  if (waiting_ >= limits::kQueuedReads) {
    lock.Release();
    return job.run(Overloaded());
  }
  ++waiting_;
  Share& share = shares_[job.caller.user];
  if (share.waiting.empty()) turns_.push_back(job.caller.user);
  share.waiting.push_back(std::move(job));
  if (share.running < threads_for_a_user_) changed_.Signal();
}

std::optional<Readers::Job> Readers::Next() {
  const auto turn = std::ranges::find_if(turns_, [&](const std::string& user) {
    mutex_.AssertHeld();
    return shares_.at(user).running < threads_for_a_user_;
  });
  if (turn == turns_.end()) return std::nullopt;
  Share& share = shares_.at(*turn);
  turns_.erase(turn);
  Job job = std::move(share.waiting.front());
  share.waiting.pop_front();
  --waiting_;
  ++share.running;
  if (!share.waiting.empty()) turns_.push_back(job.caller.user);
  return job;
}

void Readers::Work() {
  const absl::MutexLock lock(mutex_);
  while (!closing_ || waiting_ > 0) {
    std::optional<Job> job = Next();
    if (!job) {
      changed_.WaitWithTimeout(&mutex_,
                               closing_ ? absl::Milliseconds(10) : absl::InfiniteDuration());
      continue;
    }
    mutex_.unlock();
    job->run(absl::Now() >= job->caller.deadline ? DeadlinePassed() : absl::OkStatus());
    job->run = nullptr;
    mutex_.lock();
    Share& share = shares_.at(job->caller.user);
    if (--share.running == 0 && share.waiting.empty()) shares_.erase(job->caller.user);
    if (waiting_ > 1) changed_.Signal();
  }
}

void Readers::RefuseOverdue() {
  std::vector<Job> overdue;
  {
    const absl::Time soon = absl::Now() + limits::kLeastDatabaseWait;
    const absl::MutexLock lock(mutex_);
    for (std::string& user : std::exchange(turns_, {})) {
      Share& share = shares_.at(user);
      for (; !share.waiting.empty() && share.waiting.front().caller.give_up < soon;
           share.waiting.pop_front())
        overdue.push_back(std::move(share.waiting.front()));
      if (!share.waiting.empty()) {
        turns_.push_back(std::move(user));
      } else if (share.running == 0) {
        shares_.erase(user);
      }
    }
    waiting_ -= overdue.size();
  }
  for (Job& job : overdue) job.run(absl::UnavailableError("timed out in the read queue"));
}

}  // namespace oncepay
