#include "idempotency/write_queue.h"

#include <algorithm>

#include "absl/log/absl_check.h"
#include "base/limits.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

constexpr size_t kPartsPerSplit = 8;

std::string ScopedKey(const Mutation& mutation) {
  return mutation.key->hash + mutation.caller.user;
}

}  // namespace

bool WriteQueue::Lane::IsReady() const {
  return under_way < kBatchesOfALane &&
         waiting.size() >= (under_way == 0 ? 1 : limits::kBatchCalls);
}

size_t WriteQueue::AddLane() {
  const absl::MutexLock lock(mutex_);
  lanes_.emplace_back();
  return lanes_.size() - 1;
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
    lanes_.at(lane).waiting.push_back(std::move(mutation));
  }
  mutations.clear();
  WakeIfReady();
  return true;
}

std::optional<WriteQueue::Batch> WriteQueue::TryTake() {
  const absl::MutexLock lock(mutex_);
  return Next();
}

std::optional<WriteQueue::Batch> WriteQueue::Take() {
  const absl::MutexLock lock(mutex_);
  for (; !closed_; ready_.Wait(&mutex_)) {
    if (std::optional<Batch> batch = Next()) {
      WakeIfReady();
      return batch;
    }
  }
  return std::nullopt;
}

std::optional<WriteQueue::Batch> WriteQueue::Next() {
  if (const auto lane = std::ranges::find_if(lanes_, &Lane::IsReady); lane != lanes_.end()) {
    Batch batch{.lane = static_cast<size_t>(lane - lanes_.begin())};
    for (size_t bytes = 0; !lane->waiting.empty() && batch.mutations.size() < limits::kBatchCalls &&
                           bytes < limits::kBatchBytes;
         lane->waiting.pop_front()) {
      bytes += batch.mutations.emplace_back(std::move(lane->waiting.front()))->bytes();
    }
    ++lane->under_way;
    return batch;
  }
  if (set_aside_.empty() || set_aside_under_way_ == kBatchesSetAside) return std::nullopt;
  ++set_aside_under_way_;
  Batch batch = std::move(set_aside_.front());
  set_aside_.pop_front();
  return batch;
}

void WriteQueue::WakeIfReady() {
  if (std::ranges::any_of(lanes_, &Lane::IsReady) ||
      (!set_aside_.empty() && set_aside_under_way_ < kBatchesSetAside))
    ready_.Signal();
}

void WriteQueue::Release(const Batch& batch) {
  const absl::MutexLock lock(mutex_);
  --(batch.set_aside ? set_aside_under_way_ : lanes_.at(batch.lane).under_way);
  WakeIfReady();
}

void WriteQueue::PushAgain(size_t lane, std::unique_ptr<Mutation> mutation) {
  const absl::MutexLock lock(mutex_);
  lanes_.at(lane).waiting.push_back(std::move(mutation));
  WakeIfReady();
}

void WriteQueue::SetAside(Batch batch) {
  const size_t size = batch.mutations.size();
  const absl::MutexLock lock(mutex_);
  if (size == 1) {
    set_aside_.push_back({batch.lane, std::move(batch.mutations), /*set_aside=*/true});
  } else {
    // The parts go ahead of the mutations that are known to be blocked.
    const size_t parts = std::min(kPartsPerSplit, size);
    for (size_t i = 0; i < parts; ++i) set_aside_.push_front({batch.lane, {}, /*set_aside=*/true});
    for (size_t i = 0; i < size; ++i)
      set_aside_[i * parts / size].mutations.push_back(std::move(batch.mutations[i]));
  }
  WakeIfReady();
}

Mutations WriteQueue::Finish(const Batch& batch, const Mutation& mutation, bool shared) {
  Mutations sharers;
  const absl::MutexLock lock(mutex_);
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
        lanes_.at(lane).waiting.push_back(std::move(next));
      }
      duplicates.pop_front();
      WakeIfReady();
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
