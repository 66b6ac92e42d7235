#include "idempotency/write_queue.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/time/clock.h"
#include "base/limits.h"
#include "base/split.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

constexpr absl::Duration kKeepApart = absl::Seconds(2);

const std::string& CallerOf(const std::unique_ptr<Mutation>& mutation) {
  return mutation->caller.user;
}

// They are in the order of their users.
bool AreAllFrom(const std::string& user, const Mutations& mutations) {
  return CallerOf(mutations.front()) == user && CallerOf(mutations.back()) == user;
}

size_t BytesOf(const Mutations& mutations) {
  size_t bytes = 0;
  for (const std::unique_ptr<Mutation>& mutation : mutations) bytes += mutation->bytes();
  return bytes;
}

std::string ScopedKey(const Mutation& mutation) {
  return mutation.key->hash + mutation.caller.user;
}

}  // namespace

absl::Time WriteQueue::Queue::ReadyAt() const {
  if (waiting.empty() || under_way >= most_batches) return absl::InfiniteFuture();
  if (under_way == 0 || waiting.size() >= limits::kBatchCalls) return absl::InfinitePast();
  return last_start + std::clamp(last_commit_time / most_batches, kLeastSpacing, kLeastSpacing * 8);
}

size_t WriteQueue::AddLane(int most_batches) {
  const absl::MutexLock lock(mutex_);
  const size_t lane = queues_.size() / 2;
  queues_.emplace_back(lane, most_batches);
  queues_.emplace_back(lane, 1);
  return lane;
}

void WriteQueue::Enqueue(size_t lane, std::unique_ptr<Mutation> mutation) {
  const auto apart = kept_apart_until_.find(mutation->caller.user);
  const bool is_apart = apart != kept_apart_until_.end() && absl::Now() < apart->second;
  queues_.at((lane * 2) + (is_apart ? 1 : 0)).waiting.push_back(std::move(mutation));
}

bool WriteQueue::Push(size_t lane, Mutations& mutations) {
  const absl::MutexLock lock(mutex_);
  if (unanswered_ + mutations.size() > limits::kQueuedWrites) return false;
  metrics::SetQueueDepth(unanswered_ += mutations.size());
  for (std::unique_ptr<Mutation>& mutation : mutations) {
    if (mutation->key) {
      const auto [entry, is_first] = duplicates_.try_emplace(ScopedKey(*mutation));
      if (!is_first) {
        entry->second.push_back({lane, std::move(mutation)});
        continue;
      }
    }
    Enqueue(lane, std::move(mutation));
  }
  mutations.clear();
  WakeIfSooner();
  return true;
}

std::optional<WriteQueue::Batch> WriteQueue::TryTake(absl::Time now) {
  const absl::MutexLock lock(mutex_);
  return Next(now);
}

std::optional<WriteQueue::Batch> WriteQueue::Take() {
  const absl::MutexLock lock(mutex_);
  while (!closed_) {
    if (std::optional<Batch> batch = Next(absl::Now())) {
      WakeIfSooner();
      return batch;
    }
    const absl::Time ready_at = NextReadyAt();
    const bool is_first = ready_at < next_look_;
    if (is_first) next_look_ = ready_at;
    ready_.WaitWithDeadline(&mutex_, is_first ? ready_at : absl::InfiniteFuture());
    next_look_ = absl::InfiniteFuture();
  }
  return std::nullopt;
}

std::optional<WriteQueue::Batch> WriteQueue::Next(absl::Time now) {
  // The queue whose first call has waited longest.
  Queue* queue = nullptr;
  for (Queue& other : queues_) {
    if (other.ReadyAt() <= now && (queue == nullptr || other.waiting.front()->caller.give_up <
                                                           queue->waiting.front()->caller.give_up))
      queue = &other;
  }
  if (queue == nullptr) return NextSetAside(now);
  Batch batch{.lane = queue->lane, .under_way = &queue->under_way, .started = now};
  for (size_t bytes = 0; !queue->waiting.empty() && batch.mutations.size() < limits::kBatchCalls &&
                         bytes < limits::kBatchBytes;
       queue->waiting.pop_front()) {
    bytes += batch.mutations.emplace_back(std::move(queue->waiting.front()))->bytes();
  }
  ++queue->under_way;
  queue->last_start = now;
  return batch;
}

std::optional<WriteQueue::Batch> WriteQueue::NextSetAside(absl::Time now) {
  // One that is only to be answered needs no turn.
  auto next = std::ranges::find_if(
      set_aside_, [&](const Batch& batch) { return IsOverdue(*batch.mutations.front(), now); });
  if (next == set_aside_.end() && set_aside_under_way_ < kBatchesSetAside) {
    next = std::ranges::min_element(set_aside_, {}, [&](const Batch& batch) {
      mutex_.AssertHeld();
      const auto known = retries_.find(CallerOf(batch.mutations.front()));
      // A batch of several users has some who are not to blame.
      return known != retries_.end() && AreAllFrom(known->first, batch.mutations)
                 ? known->second.last
                 : absl::InfinitePast();
    });
  }
  if (next == set_aside_.end()) return std::nullopt;
  Batch batch = std::move(*next);
  set_aside_.erase(next);
  absl::erase_if(retries_, [&](const auto& entry) { return entry.second.last + kKeepApart < now; });
  Retries& retries = retries_[CallerOf(batch.mutations.front())];
  retries.last = now;
  if (!IsOverdue(*batch.mutations.front(), now)) Rejoin(batch, retries.committed);
  ++*(batch.under_way = &set_aside_under_way_);
  return batch;
}

void WriteQueue::Rejoin(Batch& batch, size_t most_added) {
  const std::string& user = CallerOf(batch.mutations.front());
  if (most_added == 0 || !AreAllFrom(user, batch.mutations)) return;
  const size_t most = std::min(batch.mutations.size() + most_added, limits::kBatchCalls);
  size_t bytes = BytesOf(batch.mutations);
  for (Batch& part : set_aside_) {
    if (part.lane != batch.lane || !AreAllFrom(user, part.mutations)) continue;
    bytes += BytesOf(part.mutations);
    if (batch.mutations.size() + part.mutations.size() > most || bytes > limits::kBatchBytes) break;
    std::ranges::move(std::exchange(part.mutations, {}), std::back_inserter(batch.mutations));
  }
  std::erase_if(set_aside_, [](const Batch& part) { return part.mutations.empty(); });
}

absl::Time WriteQueue::NextReadyAt() const {
  if (!set_aside_.empty() && set_aside_under_way_ < kBatchesSetAside) return absl::InfinitePast();
  absl::Time first =
      set_aside_.empty() ? absl::InfiniteFuture() : absl::Now() + absl::Milliseconds(50);
  for (const Queue& queue : queues_) first = std::min(first, queue.ReadyAt());
  return first;
}

void WriteQueue::WakeIfSooner() {
  if (NextReadyAt() < next_look_) ready_.Signal();
}

void WriteQueue::Release(const Batch& batch) {
  const absl::MutexLock lock(mutex_);
  --*batch.under_way;
  if (!batch.set_aside) queues_.at(batch.lane * 2).last_commit_time = absl::Now() - batch.started;
  WakeIfSooner();
}

void WriteQueue::PushAgain(size_t lane, std::unique_ptr<Mutation> mutation) {
  const absl::MutexLock lock(mutex_);
  Enqueue(lane, std::move(mutation));
  WakeIfSooner();
}

void WriteQueue::SetAside(Batch batch) {
  std::ranges::stable_sort(batch.mutations, {}, CallerOf);
  std::vector<Mutations> parts;
  for (const auto part : SplitByUser(std::span(batch.mutations), CallerOf))
    parts.emplace_back(std::move_iterator(part.begin()), std::move_iterator(part.end()));
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(mutex_);
  if (CallerOf(parts.front().front()) == CallerOf(parts.back().back())) {
    absl::erase_if(kept_apart_until_, [&](const auto& entry) { return entry.second < now; });
    kept_apart_until_[CallerOf(parts.front().front())] = now + kKeepApart;
    if (const auto known = retries_.find(CallerOf(parts.front().front())); known != retries_.end())
      known->second.committed = 0;
  }
  if (parts.size() == 1) {
    set_aside_.push_back({batch.lane, std::move(parts.front()), /*set_aside=*/true});
  } else {
    // The parts go ahead of the mutations that are known to be blocked.
    for (Mutations& part : std::views::reverse(parts))
      set_aside_.push_front({batch.lane, std::move(part), /*set_aside=*/true});
  }
  WakeIfSooner();
}

Mutations WriteQueue::Finish(const Batch& batch, const Mutation& mutation, bool shared) {
  Mutations sharers;
  const absl::MutexLock lock(mutex_);
  if (batch.set_aside && shared) {
    if (const auto known = retries_.find(mutation.caller.user); known != retries_.end())
      ++known->second.committed;
  }
  if (mutation.key) {
    const auto entry = duplicates_.find(ScopedKey(mutation));
    ABSL_CHECK(entry != duplicates_.end());
    std::list<Duplicate>& duplicates = entry->second;
    if (shared || duplicates.empty()) {
      for (Duplicate& duplicate : duplicates) sharers.push_back(std::move(duplicate.mutation));
      duplicates_.erase(entry);
    } else {
      auto& [lane, next] = duplicates.front();
      if (batch.set_aside) {
        set_aside_.emplace_back(Batch{lane, {}, /*set_aside=*/true})
            .mutations.push_back(std::move(next));
      } else {
        Enqueue(lane, std::move(next));
      }
      duplicates.pop_front();
      WakeIfSooner();
    }
  }
  metrics::SetQueueDepth(unanswered_ -= 1 + sharers.size());
  return sharers;
}

void WriteQueue::Close() {
  const absl::MutexLock lock(
      mutex_, absl::Condition(+[](size_t* count) { return *count == 0; }, &unanswered_));
  closed_ = true;
  ready_.SignalAll();
}

}  // namespace oncepay
