#pragma once

#include "absl/synchronization/mutex.h"
#include "base/thread_pool.h"
#include "jobs/claimer.h"
#include "jobs/job.h"
#include "postgres/pool.h"

namespace oncepay {

// The jobs of one kind that this replica holds, on their way round: claim, load, run, record. One
// task claims and loads and another records, each in batches, and neither waits for the other's
// commits. Each account has places of its own, so one that hangs holds up no other. Thread-safe.
class JobQueue {
 public:
  // `call_at` must have Dispatch called at that time.
  JobQueue(JobKind& kind, Pool& pool, ThreadPool& threads, std::function<void(absl::Time)> call_at)
      : kind_(kind), pool_(pool), threads_(threads), call_at_(std::move(call_at)) {}

  const JobTerms& terms() const { return kind_.terms(); }

  // Starts what can be done now.
  void Dispatch();
  // Says that a job of that account is due at that time.
  void NoteDue(const std::string& account, absl::Time time = absl::InfinitePast());
  // Says that no job has been due since before that time.
  void NoteEarliest(absl::Time time);

  // Takes a place for a job that the caller will lease itself, unless that would jump the queue.
  bool Reserve(const std::string& account);
  // Runs those of `reserved` that have been written, and frees the places of the rest.
  void Accept(const std::vector<Job>& reserved, absl::FunctionRef<bool(const Job&)> was_written);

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
  // Of an account that has jobs here, or due.
  struct Share {
    size_t places_taken = 0;
    absl::Time claim_at = absl::InfiniteFuture();
    bool has_awaited_backlog = false;
    // The last claim had only the kept places, so other jobs may be due.
    bool waits_for_place = false;
  };
  using Shares = std::map<std::string, Share>;

  void DispatchLocked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Claimer::Room RoomLocked(const Share& share, const Places& places) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // The account that has waited longest of those with due jobs and room, or the end.
  Shares::iterator NextToClaimLocked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void TakePlacesLocked(Share& share, int64_t count) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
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
  Shares shares_ ABSL_GUARDED_BY(mutex_);
  absl::Time record_at_ ABSL_GUARDED_BY(mutex_);
  absl::Time earliest_due_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  // Runs that end meanwhile are recorded together.
  std::atomic<bool> is_starting_runs_ = false;
  std::atomic<bool> is_closed_ = true;
};

}  // namespace oncepay
