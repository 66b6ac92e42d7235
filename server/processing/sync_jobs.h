#pragma once

// A sync goes through one of a processor's lists, again and again, a step at a time. Its place is
// stored, so another replica goes on from the last step that was recorded.

#include "base/thread_pool.h"
#include "processing/processing.h"

namespace oncepay {

// A job that makes one pass. It is no user's, and its subject is the sync's name.
inline constexpr std::string_view kSyncJob = "sync";
inline constexpr std::string_view kChangesList = "changes";
inline constexpr std::string_view kLinesList = "lines";
// With no account, for a list of our own.
std::string NameOfSync(std::string_view account, std::string_view list);

// The last item that a list has given, by whichever of these the list is ordered.
struct SyncCursor {
  std::string user;
  std::string id;
  absl::Time time = absl::UnixEpoch();
};

// Only its sync knows what it means. Times begin at 1970.
struct SyncPlace {
  Period period;
  int64_t stage = 0;
  SyncCursor cursor;
};

struct SyncJob : AccountJob {
  // By the database's clock: the present, and when the last whole pass and this one began.
  absl::Time now;
  absl::Time synced_at;
  absl::Time pass_began_at;
  SyncPlace place;
};

struct Sync {
  std::string_view list;
  // Whether a processor has that list. Both are null for a list of our own, which has no account.
  bool (*is_offered)(const Adapter::Abilities&);
  // Is told how long a pass has been overdue.
  void (*set_lag)(const std::string& account, absl::Duration);
  // Moves `place` on, and returns whether the pass has more. It may block until the job's deadline,
  // and must be harmless twice.
  std::function<absl::StatusOr<bool>(const SyncJob& job, SyncPlace& place)> step;
};

class SyncJobs final : public JobsOf<SyncJob> {
 public:
  // `interval` is from the start of one pass to the start of the next.
  SyncJobs(const Processing& processing, absl::Duration interval, std::vector<Sync> syncs);

  Places PlacesOf(const std::string& account) const override;
  // Adds a job for each sync that is due.
  Sweep Planner();

 private:
  absl::Status Load(Session& session, const Batch& jobs) override;
  Task<absl::Status> Run(SyncJob& job) override;
  absl::Status TakeStep(SyncJob& job) const;
  absl::Status Record(Session& session, const Batch& jobs) override;

  const Processing& processing_;
  const absl::Duration interval_;
  const std::vector<Sync> syncs_;
  ThreadPool threads_{terms().capacity};
};

// Takes the processor's list of changes into the inbox, so that no webhook is needed.
Sync SyncOfChanges(Pool& pool, JobRunner& runner);

}  // namespace oncepay
