#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "idempotency/mutation.h"

namespace oncepay {

using Mutations = std::vector<std::unique_ptr<Mutation>>;

// Decides which mutations are written together, and when. It does no I/O. Thread-safe.
//
// It keeps three invariants:
//  - Of the mutations with one key, only the first is in a lane or a batch. The others wait behind
//    it, so that a storm of duplicates costs one row, and a blocked key delays its lane only once.
//  - A mutation that has been set aside is retried apart from the lanes, so that they move on, and
//    there its user takes turns with the others.
//  - A user who has just met a lock shares no batch with those who have not.
class WriteQueue {
 public:
  // Mutations of one lane, which commit together.
  struct Batch {
    size_t lane = 0;
    Mutations mutations;
    bool set_aside = false;
    // These are the queue's own.
    int* under_way = nullptr;
    absl::Time started;
  };

  // A lane's batches start this far apart at least, unless one is full or none is under way.
  static constexpr absl::Duration kLeastSpacing = absl::Milliseconds(8);
  // How many of those set aside may be under way at once.
  static constexpr int kBatchesSetAside = 3;

  // A batch must end when its oldest call gives up, so a call with little left would doom the rest.
  static bool IsOverdue(const Mutation& mutation, absl::Time now) {
    return now + absl::Milliseconds(500) >= mutation.caller.give_up;
  }

  // Returns the lane's number.
  size_t AddLane(int most_batches);

  // Takes all of them, unless too many are unanswered already.
  bool Push(size_t lane, Mutations& mutations);

  // The next batch to write. Take waits for one, and gives nothing only after Close.
  std::optional<Batch> TryTake(absl::Time now);
  std::optional<Batch> Take();
  // Says that a batch is no longer being written. Each of its mutations must then go to PushAgain,
  // SetAside or Finish.
  void Release(const Batch& batch);

  void PushAgain(size_t lane, std::unique_ptr<Mutation> mutation);
  // For a batch that met a lock or a fault: it is tried in parts, by user first. A user's parts are
  // joined again as they commit, since a lock that is held for long leaves many small ones.
  void SetAside(Batch batch);
  // Ends a mutation of `batch`. If its outcome is `shared`, returns the duplicates that waited for
  // it, which end too; otherwise the next of them takes its place.
  Mutations Finish(const Batch& batch, const Mutation& mutation, bool shared);

  // Waits until every mutation has ended.
  void Close();

 private:
  struct Queue {
    size_t lane;
    int most_batches;
    std::deque<std::unique_ptr<Mutation>> waiting;
    int under_way = 0;
    absl::Time last_start;
    absl::Duration last_commit_time;
    // When its next batch may start. Spread over a commit's time, batches do not bunch up.
    absl::Time ReadyAt() const;
  };
  struct Duplicate {
    size_t lane;
    std::unique_ptr<Mutation> mutation;
  };

  // Of what one user has had set aside.
  struct Retries {
    absl::Time last;
    // Since the user last met a lock. A part takes along up to as many more.
    size_t committed = 0;
  };

  void Enqueue(size_t lane, std::unique_ptr<Mutation> mutation)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<Batch> Next(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<Batch> NextSetAside(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Rejoin(Batch& batch, size_t most_added) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Time NextReadyAt() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WakeIfSooner() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  absl::CondVar ready_;
  // Two for each lane: the second is for users who have just met a lock.
  std::deque<Queue> queues_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, absl::Time> kept_apart_until_ ABSL_GUARDED_BY(mutex_);
  // By when a writer that waits in Take will look again.
  absl::Time next_look_ ABSL_GUARDED_BY(mutex_) = absl::InfiniteFuture();
  std::deque<Batch> set_aside_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, Retries> retries_ ABSL_GUARDED_BY(mutex_);
  int set_aside_under_way_ ABSL_GUARDED_BY(mutex_) = 0;
  // Has an entry for each key that is in a lane or a batch.
  absl::flat_hash_map<std::string, std::list<Duplicate>> duplicates_ ABSL_GUARDED_BY(mutex_);
  size_t unanswered_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace oncepay
