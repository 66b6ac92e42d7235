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
// It keeps two invariants:
//  - Of the mutations with one key, only the first is in a lane or a batch. The others wait behind
//    it, so that a storm of duplicates costs one row, and a blocked key delays its lane only once.
//  - A mutation that has been set aside is retried apart from the lanes, so that they move on.
class WriteQueue {
 public:
  // Mutations of one lane, which commit together.
  struct Batch {
    size_t lane = 0;
    Mutations mutations;
    bool set_aside = false;
  };

  // How many batches may be under way at once: from each lane, and of those set aside.
  static constexpr int kBatchesOfALane = 2;
  static constexpr int kBatchesSetAside = 3;

  // Returns the lane's number.
  size_t AddLane();

  // Takes all of them, unless too many are unanswered already.
  bool Push(size_t lane, Mutations& mutations);

  // The next batch to write. Take waits for one, and gives nothing only after Close.
  std::optional<Batch> TryTake();
  std::optional<Batch> Take();
  // Says that a batch is no longer being written. Each of its mutations must then go to PushAgain,
  // SetAside or Finish.
  void Release(const Batch& batch);

  void PushAgain(size_t lane, std::unique_ptr<Mutation> mutation);
  // For a batch that met a lock or a fault: its parts are tried one by one.
  void SetAside(Batch batch);
  // Ends a mutation of `batch`. If its outcome is `shared`, returns the duplicates that waited for
  // it, which end too; otherwise the next of them takes its place.
  Mutations Finish(const Batch& batch, const Mutation& mutation, bool shared);

  // Waits until every mutation has ended.
  void Close();

 private:
  struct Lane {
    std::deque<std::unique_ptr<Mutation>> waiting;
    int under_way = 0;
    // A second batch would only make both smaller, unless they are large already.
    bool IsReady() const;
  };
  struct Duplicate {
    size_t lane;
    std::unique_ptr<Mutation> mutation;
  };

  std::optional<Batch> Next() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WakeIfReady() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  absl::CondVar ready_;
  std::deque<Lane> lanes_ ABSL_GUARDED_BY(mutex_);
  std::deque<Batch> set_aside_ ABSL_GUARDED_BY(mutex_);
  int set_aside_under_way_ ABSL_GUARDED_BY(mutex_) = 0;
  // Has an entry for each key that is in a lane or a batch.
  absl::flat_hash_map<std::string, std::list<Duplicate>> duplicates_ ABSL_GUARDED_BY(mutex_);
  size_t unanswered_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace oncepay
