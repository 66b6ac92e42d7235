#pragma once

#include <list>
#include <map>
#include <thread>

#include "jobs/queue.h"

namespace oncepay {

// Background work that needs no lease, because any number of replicas may do it at once. Sweeps run
// one at a time, so each run must be short.
struct Sweep {
  std::string_view name;
  absl::Duration interval;
  // Returns whether it has left a backlog. It then goes on, in a fifth of the time.
  std::function<absl::StatusOr<bool>(Session&)> run;
};

// Does all of a replica's background work: jobs and sweeps. Thread-safe once it has started.
class JobRunner {
 public:
  explicit JobRunner(Pool& pool);
  ~JobRunner() {
    Stop([] {});
  }

  // These two come before Start.
  void Add(JobKind& kind);
  void Add(Sweep sweep);
  void Start();
  // Calls `abandon`, which must end every Run soon, and then releases the leases if it can.
  void Stop(absl::FunctionRef<void()> abandon);

  // Says that a job is due. Without it, one is found within half a second.
  void Wake(std::string_view kind, const std::string& account);
  // Says that a sweep has work.
  void Wake(std::string_view name);
  // Null if this replica does not run that kind.
  JobQueue* QueueOf(std::string_view kind);

 private:
  struct PlannedSweep {
    Sweep sweep;
    absl::Time due;
    absl::Time rested;
  };

  void CallAt(absl::Time time);
  void KeepTime();
  void RunSweep(PlannedSweep& planned);
  absl::StatusOr<bool> FindDue(Session& session);

  Pool& pool_;
  std::map<std::string_view, JobQueue> queues_;
  absl::Mutex mutex_;
  absl::CondVar changed_;
  std::list<PlannedSweep> sweeps_ ABSL_GUARDED_BY(mutex_);
  absl::Time next_call_ ABSL_GUARDED_BY(mutex_);
  bool is_sweeping_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_stopping_ ABSL_GUARDED_BY(mutex_) = false;
  bool has_stopped_ ABSL_GUARDED_BY(mutex_) = false;
  // Each kind has two tasks at most, and the sweeps one.
  ThreadPool threads_{SIZE_MAX};
  std::jthread timekeeper_;
};

}  // namespace oncepay
