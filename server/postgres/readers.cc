#include "postgres/readers.h"

#include <algorithm>

#include "base/errors.h"
#include "base/limits.h"

namespace oncepay {

Readers::Readers(Pool& pool, int threads)
    : pool_(pool),
      threads_for_a_user_(threads - 1),
      threads_(threads),
      watchdog_(absl::Milliseconds(100), [this] { RefuseOverdue(); }) {}

void Readers::Add(Queued read) {
  absl::ReleasableMutexLock lock(mutex_);
  if (waiting_ >= limits::kQueuedReads) {
    lock.Release();
    return read.run(Overloaded());
  }
  ++waiting_;
  Share& share = shares_[read.caller.user];
  if (share.waiting.empty()) turns_.push_back(read.caller.user);
  share.waiting.push_back(std::move(read));
  if (share.running < threads_for_a_user_) threads_.Submit([this] { Work(); });
}

std::optional<Readers::Queued> Readers::Next() {
  const auto turn = std::ranges::find_if(turns_, [&](const std::string& user) {
    mutex_.AssertHeld();
    return shares_.at(user).running < threads_for_a_user_;
  });
  if (turn == turns_.end()) return std::nullopt;
  Share& share = shares_.at(*turn);
  turns_.erase(turn);
  Queued read = std::move(share.waiting.front());
  share.waiting.pop_front();
  --waiting_;
  ++share.running;
  if (!share.waiting.empty()) turns_.push_back(read.caller.user);
  return read;
}

void Readers::Work() {
  const absl::MutexLock lock(mutex_);
  while (std::optional<Queued> read = Next()) {
    mutex_.unlock();
    read->run(absl::Now() >= read->caller.deadline ? DeadlinePassed() : absl::OkStatus());
    read->run = nullptr;
    mutex_.lock();
    Share& share = shares_.at(read->caller.user);
    if (--share.running == 0 && share.waiting.empty()) shares_.erase(read->caller.user);
  }
}

void Readers::RefuseOverdue() {
  std::vector<Queued> overdue;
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
  for (Queued& read : overdue) read.run(absl::UnavailableError("timed out in the read queue"));
}

}  // namespace oncepay
