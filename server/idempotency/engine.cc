#include "idempotency/engine.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "telemetry/metrics.h"

namespace oncepay {

Engine::Engine(Pool& pool, absl::Duration ttl, int writers)
    : pool_(pool), lifetime_(pool, ttl), unstarted_writers_(writers), writers_(writers) {
  StartWriter();
}

void Engine::StartWriter() {
  if (unstarted_writers_.fetch_sub(1) <= 0) return;
  ++idle_writers_;
  writers_.Submit([this] {
    while (std::optional<Batch> batch = queue_.Take()) {
      if (--idle_writers_ == 0) StartWriter();
      Write(*std::move(batch));
      ++idle_writers_;
    }
  });
}

size_t Engine::AddLane(CommitBatch<Mutation> commit, int most_batches) {
  lanes_.push_back(std::move(commit));
  return queue_.AddLane(most_batches);
}

void Engine::Submit(size_t lane, Mutations mutations) {
  if (queue_.Push(lane, mutations)) return;
  for (const auto& mutation : mutations) mutation->Conclude(Overloaded());
}

// The whole life of a batch. Every mutation leaves here answered, or back in the queue.
void Engine::Write(Batch batch) {
  AnswerOverdue(batch);
  absl::StatusOr<Verdicts> verdicts = Commit(batch);
  // The lane's next batch is written while this thread answers.
  queue_.Release(batch);

  if (!verdicts.ok()) {
    // After UNAVAILABLE the commit may have happened, so only the callers may try again. After any
    // other error it has not, and one mutation may be to blame: narrow that down, or wait it out.
    const absl::Status& error = verdicts.status();
    if (absl::IsAborted(error) || (!absl::IsUnavailable(error) && batch.mutations.size() > 1))
      return queue_.SetAside(std::move(batch));
    for (const auto& mutation : batch.mutations) Answer(batch, *mutation, error);
    return;
  }

  Batch blocked{.lane = batch.lane};
  for (size_t i = 0; i < batch.mutations.size(); ++i) {
    Verdict& verdict = (*verdicts)[i];
    if (auto* committed = std::get_if<Committed>(&verdict)) {
      Answer(batch, *batch.mutations[i], std::move(*committed));
    } else if (const auto* refusal = std::get_if<absl::Status>(&verdict)) {
      Answer(batch, *batch.mutations[i], *refusal);
    } else if (std::holds_alternative<Blocked>(verdict)) {
      blocked.mutations.push_back(std::move(batch.mutations[i]));
    } else {
      queue_.PushAgain(batch.lane, std::move(batch.mutations[i]));
    }
    batch.mutations[i].reset();
  }
  if (!blocked.mutations.empty()) queue_.SetAside(std::move(blocked));
}

void Engine::AnswerOverdue(Batch& batch) {
  const absl::Time now = absl::Now();
  for (std::unique_ptr<Mutation>& mutation : std::exchange(batch.mutations, {})) {
    if (now >= mutation->caller.deadline) {
      Answer(batch, *mutation, DeadlinePassed());
    } else if (WriteQueue::IsOverdue(*mutation, now)) {
      Answer(batch, *mutation,
             batch.set_aside ? absl::AbortedError("timed out waiting for a lock")
                             : absl::UnavailableError("timed out in the write queue"));
    } else {
      batch.mutations.push_back(std::move(mutation));
    }
  }
}

absl::StatusOr<Verdicts> Engine::Commit(const Batch& batch) {
  if (batch.mutations.empty()) return Verdicts();
  std::vector<Mutation*> mutations;
  absl::Time give_up = absl::InfiniteFuture();
  for (const auto& mutation : batch.mutations) {
    mutations.push_back(mutation.get());
    give_up = std::min(give_up, mutation->caller.give_up);
  }
  metrics::CountBatch(mutations.size());
  return pool_.Use(give_up, [&](Session& session) -> absl::StatusOr<Verdicts> {
    ABSL_RETURN_IF_ERROR(lifetime_.Announce(session));
    ABSL_ASSIGN_OR_RETURN(Verdicts verdicts, lanes_.at(batch.lane)(session, ttl(), mutations));
    if (verdicts.size() != mutations.size()) return absl::InternalError("a call has no verdict");
    return verdicts;
  });
}

void Engine::Answer(const Batch& batch, Mutation& mutation, absl::StatusOr<Committed> outcome) {
  // A refusal is the call's own, and what a void means depends on when a call was first sent.
  const bool shared = outcome.ok() && std::holds_alternative<Used>(outcome->record.content);
  for (const auto& duplicate : queue_.Finish(batch, mutation, shared))
    duplicate->Conclude(Committed{outcome->record, /*by_this_call=*/false});
  mutation.Conclude(std::move(outcome));
}

}  // namespace oncepay
