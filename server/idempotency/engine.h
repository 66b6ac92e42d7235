#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/thread_pool.h"
#include "idempotency/key_lifetime.h"
#include "idempotency/write_queue.h"
#include "postgres/pool.h"

namespace oncepay {

// Commits a batch of calls of one type, by one of the ways in claims.h, and returns a verdict for
// each once all that it reports is durable. After an error it may be given any part of the batch
// again. Called from several threads.
template <typename Call>
using CommitBatch = std::function<absl::StatusOr<Verdicts>(Session& session, absl::Duration key_ttl,
                                                           const std::vector<Call*>& batch)>;

// Commits mutations in batches, and answers each by its caller's `give_up` time. Nothing here is
// needed for correctness, which the database alone referees. Thread-safe.
class Engine {
 public:
  Engine(Pool& pool, absl::Duration ttl, int writers);
  // Answers all that was submitted first.
  ~Engine() { queue_.Close(); }

  absl::Duration ttl() const { return lifetime_.ttl(); }

 private:
  template <typename Call>
  friend class Lane;
  using Batch = WriteQueue::Batch;

  size_t AddLane(CommitBatch<Mutation> commit, int most_batches);
  void Submit(size_t lane, Mutations mutations);

  // One is kept idle, until all have started.
  void StartWriter();
  void Write(Batch batch);
  void AnswerOverdue(Batch& batch);
  absl::StatusOr<Verdicts> Commit(const Batch& batch);
  void Answer(const Batch& batch, Mutation& mutation, absl::StatusOr<Committed> outcome);

  Pool& pool_;
  KeyLifetime lifetime_;
  std::vector<CommitBatch<Mutation>> lanes_;
  WriteQueue queue_;
  std::atomic<int64_t> unstarted_writers_;
  std::atomic<int> idle_writers_ = 0;
  ThreadPool writers_;
};

// The way into the engine for one type of mutation. Make every lane before the first Submit.
template <typename Call>
class Lane {
 public:
  // Up to `most_batches` of its commits may be under way at once.
  Lane(Engine& engine, CommitBatch<Call> commit, int most_batches = 6)
      : engine_(engine),
        number_(engine.AddLane(
            [commit = std::move(commit)](Session& session, absl::Duration ttl,
                                         const std::vector<Mutation*>& batch) {
              std::vector<Call*> calls;
              calls.reserve(batch.size());
              for (Mutation* mutation : batch) calls.push_back(static_cast<Call*>(mutation));
              return commit(session, ttl, calls);
            },
            most_batches)) {}

  void SubmitAll(std::vector<std::unique_ptr<Call>> calls) {
    engine_.Submit(number_, {std::move_iterator(calls.begin()), std::move_iterator(calls.end())});
  }
  void Submit(std::unique_ptr<Call> call) {
    Mutations one;
    one.push_back(std::move(call));
    engine_.Submit(number_, std::move(one));
  }

 private:
  Engine& engine_;
  const size_t number_;
};

}  // namespace oncepay
