#pragma once

#include "absl/synchronization/mutex.h"
#include "base/thread_pool.h"
#include "jobs/claimer.h"
#include "jobs/job.h"
#include "postgres/pool.h"

namespace oncepay {

// The jobs of one kind that this replica holds, on their way round: claim, load, run, record. One
// task claims and loads and another records, each in batches, and neither waits for the other's
// commits. Thread-safe.
class JobQueue {
 public:
  // `call_at` must have Dispatch called at that time.
  JobQueue(JobKind& kind, Pool& pool, ThreadPool& threads, std::function<void(absl::Time)> call_at)
      : kind_(kind), pool_(pool), threads_(threads), call_at_(std::move(call_at)) {}

  const JobTerms& terms() const { return kind_.terms(); }

  // Starts what can be done now.
  void Dispatch();
  // Says that a job is due at that time, and that none has been due since before `earliest`.
  void NoteDue(absl::Time time, std::optional<absl::Time> earliest = std::nullopt);

  // Takes a place for a job that the caller will lease itself, unless that would jump the queue.
  bool Reserve();
  // Runs `jobs` in places that have been reserved, and frees the rest of `reserved`.
  void Accept(const std::vector<Job>& jobs, size_t reserved);

  // It takes no job before this.
  void Open();
  // Claims no more, and gives back what it has not begun.
  void Close();
  // Waits until all have been run, and then recorded or given up.
  void AwaitEmpty();

 private:
  struct Held {
    std::unique_ptr<Job> job;
    // Its kind has failed to load or to record it, so only its lease is left to end.
    bool is_spoilt = false;
  };
  using Batch = std::vector<Held>;

  void DispatchLocked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Claimer::Room RoomLocked() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Begin();
  Batch Claim();
  void LoadAndRun(Batch batch);
  void Run(Held held);
  void Record();
  absl::Status Commit(std::span<Held> batch);
  void Recorded(std::span<Held> batch, const absl::Status& status, absl::Time start);
  void ToRecord(Held held);

  JobKind& kind_;
  Pool& pool_;
  ThreadPool& threads_;
  const std::function<void(absl::Time)> call_at_;
  Claimer claimer_{kind_.terms()};

  absl::Mutex mutex_;
  size_t places_taken_ ABSL_GUARDED_BY(mutex_) = 0;
  Batch to_load_ ABSL_GUARDED_BY(mutex_);
  Batch to_record_ ABSL_GUARDED_BY(mutex_);
  bool is_beginning_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_recording_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Time claim_at_ ABSL_GUARDED_BY(mutex_) = absl::InfiniteFuture();
  absl::Time record_at_ ABSL_GUARDED_BY(mutex_);
  absl::Time earliest_due_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  bool has_awaited_backlog_ ABSL_GUARDED_BY(mutex_) = false;
  // The last claim had only the kept places, so other jobs may be due.
  bool waits_for_place_ ABSL_GUARDED_BY(mutex_) = false;
  // Runs that end meanwhile are recorded together.
  std::atomic<bool> is_starting_runs_ = false;
  std::atomic<bool> is_closed_ = true;
};

}  // namespace oncepay
