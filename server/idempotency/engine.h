#pragma once

#include <deque>
#include <list>
#include <memory>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "idempotency/effect.h"
#include "idempotency/key_lifetime.h"
#include "postgres/pool.h"

namespace oncepay {

// Commits mutations in batches, each at most once for its key. Thread-safe.
//
// Each effect has a lane, whose writer takes whatever is queued, with no timer. A batch that hits
// a lock or a fault is split and left to other threads, so that the lane moves on. Nothing here is
// needed for correctness, which the database alone referees.
class Engine {
 public:
  struct Lane;

  Engine(Pool& pool, absl::Duration ttl);
  // Answers all that was submitted first.
  ~Engine();

  // Call before the first Submit.
  Lane& AddLane(std::unique_ptr<Effect> effect);

  // Moves from the mutations, and calls the reply of each by its caller's `give_up` time.
  void SubmitAll(Lane& lane, std::span<Mutation> mutations);
  void Submit(Lane& lane, Mutation mutation) { SubmitAll(lane, {&mutation, 1}); }

  // Replies with what the key holds, after making it hold "voided" if it was free.
  void Void(Caller caller, Key key, Reply<Answer> reply);

  absl::Duration ttl() const { return lifetime_.ttl(); }

 private:
  struct Entry {
    Lane* lane;
    std::unique_ptr<Mutation> mutation;
  };
  // Entries of one lane.
  using Group = std::vector<Entry>;
  using Verdicts = absl::StatusOr<std::vector<Verdict>>;

  void RunWriter(Lane& lane);
  void RunRetrier();
  void DropOverdue(Group& group, const absl::Status& cause);
  Verdicts Commit(const Group& group);
  void Conclude(Group group, Verdicts verdicts);
  void Finish(Entry entry, absl::StatusOr<Answer> result);
  void Route(Entry& entry) const;
  void Enqueue(Entry entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RetryAlone(Entry entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Pool& pool_;
  KeyLifetime lifetime_;
  absl::Mutex mutex_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  // For mutations that touch nothing but their key: refusals and voids.
  Lane* key_only_ = nullptr;
  // For each key that is queued or being written, the later calls with it. They share its outcome,
  // so that a storm of duplicates costs one row, and a blocked key delays its lane only once.
  absl::flat_hash_map<std::string, std::list<Entry>> followers_ ABSL_GUARDED_BY(mutex_);
  std::deque<Group> retries_ ABSL_GUARDED_BY(mutex_);
  absl::CondVar retry_queued_;
  size_t unanswered_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> threads_;
};

}  // namespace oncepay
