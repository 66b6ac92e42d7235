#include "idempotency/engine.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/limits.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

// One replies to the last batch while the other writes the next.
constexpr int kThreadsPerLane = 2;
constexpr int kRetriers = 3;
constexpr size_t kPartsPerSplit = 8;
// A batch must end when its oldest call gives up, so a call with less left would doom the rest.
constexpr absl::Duration kLeastTimeToCommit = absl::Milliseconds(500);

class KeyOnlyEffect final : public TransactionEffect {
  absl::StatusOr<Results> Apply(Session& /*session*/, Batch batch) override {
    return Results(batch.size(), Result{});
  }
};

std::string ScopedKey(const Mutation& mutation) { return mutation.key.hash + mutation.caller.user; }

}  // namespace

struct Engine::Lane {
  std::unique_ptr<Effect> effect;
  std::deque<Entry> queue;
  int writers = 0;
  absl::CondVar changed;

  // A second writer would only make batches smaller, unless they are large already.
  bool WantsWriter() const { return queue.size() >= (writers == 0 ? 1 : limits::kBatchCalls); }
};

Engine::Engine(Pool& pool, absl::Duration ttl) : pool_(pool), lifetime_(ttl) {
  key_only_ = &AddLane(std::make_unique<KeyOnlyEffect>());
  for (int i = 0; i < kRetriers; ++i) threads_.emplace_back([this] { RunRetrier(); });
}

Engine::~Engine() {
  const absl::MutexLock lock(
      mutex_, absl::Condition(+[](size_t* count) { return *count == 0; }, &unanswered_));
  stopping_ = true;
  retry_queued_.SignalAll();
  for (const auto& lane : lanes_) lane->changed.SignalAll();
}

Engine::Lane& Engine::AddLane(std::unique_ptr<Effect> effect) {
  Lane& lane = *lanes_.emplace_back(std::make_unique<Lane>());
  lane.effect = std::move(effect);
  for (int i = 0; i < kThreadsPerLane; ++i)
    threads_.emplace_back([this, &lane] { RunWriter(lane); });
  return lane;
}

void Engine::SubmitAll(Lane& lane, std::span<Mutation> mutations) {
  Group group;
  for (Mutation& mutation : mutations) {
    if (mutation.key.hash.empty() && !mutation.refusal.ok()) {
      mutation.reply(mutation.refusal);
      continue;
    }
    if (mutation.request != nullptr) {
      mutation.request->DiscardUnknownFields();
      mutation.proposal.request = mutation.request->SerializeAsString();
    }
    group.push_back({&lane, std::make_unique<Mutation>(std::move(mutation))});
  }
  absl::ReleasableMutexLock lock(mutex_);
  if (unanswered_ + group.size() > limits::kQueuedWrites) {
    lock.Release();
    for (Entry& entry : group) entry.mutation->reply(Overloaded());
    return;
  }
  metrics::SetQueueDepth(unanswered_ += group.size());
  for (Entry& entry : group) {
    if (!entry.mutation->key.hash.empty()) {
      const auto [followers, is_first] = followers_.try_emplace(ScopedKey(*entry.mutation));
      if (!is_first) {
        followers->second.push_back(std::move(entry));
        continue;
      }
    }
    Enqueue(std::move(entry));
  }
}

void Engine::Void(Caller caller, Key key, Reply<Answer> reply) {
  Submit(*key_only_,
         {.caller = std::move(caller), .key = std::move(key), .reply = std::move(reply)});
}

void Engine::Route(Entry& entry) const {
  if (!entry.mutation->refusal.ok()) entry.lane = key_only_;
}

void Engine::Enqueue(Entry entry) {
  Route(entry);
  Lane& lane = *entry.lane;
  lane.queue.push_back(std::move(entry));
  if (lane.WantsWriter()) lane.changed.Signal();
}

void Engine::RetryAlone(Entry entry) {
  Route(entry);
  retries_.emplace_back().push_back(std::move(entry));
  retry_queued_.Signal();
}

void Engine::RunWriter(Lane& lane) {
  while (true) {
    Group group;
    {
      const absl::MutexLock lock(mutex_);
      while (!stopping_ && !lane.WantsWriter()) lane.changed.Wait(&mutex_);
      if (stopping_) return;
      ++lane.writers;
      size_t bytes = 0;
      while (!lane.queue.empty() && group.size() < limits::kBatchCalls &&
             bytes < limits::kBatchBytes) {
        bytes += lane.queue.front().mutation->proposal.request.size();
        group.push_back(std::move(lane.queue.front()));
        lane.queue.pop_front();
      }
    }
    DropOverdue(group, absl::UnavailableError("timed out in the write queue"));
    Verdicts verdicts = Commit(group);
    {
      const absl::MutexLock lock(mutex_);
      --lane.writers;
      if (lane.WantsWriter()) lane.changed.Signal();
    }
    Conclude(std::move(group), std::move(verdicts));
  }
}

void Engine::RunRetrier() {
  while (true) {
    Group group;
    {
      const absl::MutexLock lock(mutex_);
      while (!stopping_ && retries_.empty()) retry_queued_.Wait(&mutex_);
      if (stopping_) return;
      group = std::move(retries_.front());
      retries_.pop_front();
    }
    DropOverdue(group, absl::AbortedError("timed out waiting for a lock"));
    Verdicts verdicts = Commit(group);
    Conclude(std::move(group), std::move(verdicts));
  }
}

void Engine::DropOverdue(Group& group, const absl::Status& cause) {
  const absl::Time now = absl::Now();
  for (Entry& entry : std::exchange(group, {})) {
    const Caller& caller = entry.mutation->caller;
    if (now >= caller.deadline) {
      Finish(std::move(entry), DeadlinePassed());
    } else if (now + kLeastTimeToCommit >= caller.give_up) {
      Finish(std::move(entry), cause);
    } else {
      group.push_back(std::move(entry));
    }
  }
}

Engine::Verdicts Engine::Commit(const Group& group) {
  if (group.empty()) return std::vector<Verdict>();
  std::vector<Mutation*> batch;
  absl::Time give_up = absl::InfiniteFuture();
  for (const Entry& entry : group) {
    batch.push_back(entry.mutation.get());
    give_up = std::min(give_up, entry.mutation->caller.give_up);
  }
  metrics::CountBatch(batch.size());
  Effect& effect = *group.front().lane->effect;
  Verdicts verdicts = pool_.Use(give_up, [&](Session& session) -> Verdicts {
    ABSL_RETURN_IF_ERROR(lifetime_.Announce(session));
    return effect.Commit(session, lifetime_.ttl(), batch);
  });
  if (verdicts.ok()) effect.OnCommitted(batch);
  return verdicts;
}

void Engine::Conclude(Group group, Verdicts verdicts) {
  if (verdicts.ok()) {
    for (size_t i = 0; i < group.size(); ++i) {
      if (auto* answer = std::get_if<Answer>(&(*verdicts)[i])) {
        Finish(std::move(group[i]), std::move(*answer));
      } else if (const auto* refusal = std::get_if<absl::Status>(&(*verdicts)[i])) {
        Finish(std::move(group[i]), *refusal);
      } else {
        const absl::MutexLock lock(mutex_);
        Enqueue(std::move(group[i]));
      }
    }
  } else if (group.size() > 1 && !absl::IsUnavailable(verdicts.status())) {
    // Nothing was written. The parts go first, ahead of calls that are known to be blocked.
    const size_t parts = std::min(kPartsPerSplit, group.size());
    const absl::MutexLock lock(mutex_);
    for (size_t i = 0; i < parts; ++i) retries_.emplace_front();
    for (size_t i = 0; i < group.size(); ++i)
      retries_[i * parts / group.size()].push_back(std::move(group[i]));
    retry_queued_.SignalAll();
  } else if (absl::IsAborted(verdicts.status())) {
    const absl::MutexLock lock(mutex_);
    RetryAlone(std::move(group.front()));
  } else {
    for (Entry& entry : group) Finish(std::move(entry), verdicts.status());
  }
}

void Engine::Finish(Entry entry, absl::StatusOr<Answer> result) {
  Mutation& mutation = *entry.mutation;
  std::list<Entry> followers;
  {
    const absl::MutexLock lock(mutex_);
    if (const auto found = followers_.find(ScopedKey(mutation)); found != followers_.end()) {
      // What a void means to a call depends on when that call was first sent.
      if ((result.ok() && !result->record.voided()) || found->second.empty()) {
        followers = std::move(found->second);
        followers_.erase(found);
      } else {
        Entry& next = found->second.front();
        absl::IsUnavailable(result.status()) ? Enqueue(std::move(next))
                                             : RetryAlone(std::move(next));
        found->second.pop_front();
      }
    }
    unanswered_ -= 1 + followers.size();
    metrics::SetQueueDepth(unanswered_);
  }
  for (Entry& follower : followers)
    follower.mutation->reply(Replay(*follower.mutation, result->record));
  if (result.ok() && result->replayed)
    return mutation.reply(Replay(mutation, std::move(result->record)));
  if (result.ok() && mutation.request != nullptr)
    metrics::CountKeyOutcome(metrics::KeyOutcome::kCreated);
  mutation.reply(std::move(result));
}

}  // namespace oncepay
