#include "jobs/runner.h"

#include "absl/status/status_macros.h"
#include "jobs/jobs_sql.h"
#include "telemetry/log.h"

namespace oncepay {

JobRunner::JobRunner(Pool& pool) : pool_(pool) {
  Add({"find due jobs", absl::Milliseconds(500), std::bind_front(&JobRunner::FindDue, this)});
}

void JobRunner::Add(JobKind& kind) {
  queues_.try_emplace(kind.terms().kind, kind, pool_, threads_,
                      std::bind_front(&JobRunner::CallAt, this));
}

void JobRunner::Add(Sweep sweep) {
  const absl::MutexLock lock(mutex_);
  sweeps_.push_back({std::move(sweep)});
}

void JobRunner::Start() {
  for (auto& [kind, queue] : queues_) queue.Open();
  timekeeper_ = std::jthread([this] { KeepTime(); });
}

void JobRunner::Stop(absl::FunctionRef<void()> abandon) {
  if (!timekeeper_.joinable()) return;
  for (auto& [kind, queue] : queues_) queue.Close();
  abandon();
  {
    const absl::MutexLock lock(mutex_);
    is_stopping_ = true;
    mutex_.Await(absl::Condition(+[](bool* is_busy) { return !*is_busy; }, &is_sweeping_));
  }
  for (auto& [kind, queue] : queues_) queue.AwaitEmpty();
  {
    const absl::MutexLock lock(mutex_);
    has_stopped_ = true;
    changed_.Signal();
  }
  timekeeper_.join();
}

JobQueue* JobRunner::QueueOf(std::string_view kind) {
  const auto found = queues_.find(kind);
  return found == queues_.end() ? nullptr : &found->second;
}

void JobRunner::Wake(std::string_view kind, const std::string& account) {
  if (JobQueue* queue = QueueOf(kind)) queue->NoteDue(account);
}

void JobRunner::Wake(std::string_view name) {
  const absl::MutexLock lock(mutex_);
  for (PlannedSweep& planned : sweeps_) {
    if (planned.sweep.name != name || planned.due == absl::InfinitePast()) continue;
    planned.due = absl::InfinitePast();
    changed_.Signal();
  }
}

void JobRunner::CallAt(absl::Time time) {
  const absl::MutexLock lock(mutex_);
  if (time >= next_call_) return;
  next_call_ = time;
  changed_.Signal();
}

void JobRunner::KeepTime() {
  const absl::MutexLock lock(mutex_);
  while (!has_stopped_) {
    const absl::Time now = absl::Now();
    const auto time_of = [](const PlannedSweep& planned) {
      return std::max(planned.due, planned.rested);
    };
    PlannedSweep& next = *std::ranges::min_element(sweeps_, {}, time_of);
    const absl::Time sweep_at =
        is_sweeping_ || is_stopping_ ? absl::InfiniteFuture() : time_of(next);
    if (now >= next_call_) {
      next_call_ = absl::InfiniteFuture();
      mutex_.unlock();
      for (auto& [kind, queue] : queues_) queue.Dispatch();
      mutex_.lock();
    } else if (now >= sweep_at) {
      is_sweeping_ = true;
      next.due = absl::InfiniteFuture();
      threads_.Submit([this, &next] { RunSweep(next); });
    } else {
      changed_.WaitWithDeadline(&mutex_, std::min(next_call_, sweep_at));
    }
  }
}

void JobRunner::RunSweep(PlannedSweep& planned) {
  const absl::Time start = absl::Now();
  const absl::StatusOr<bool> has_backlog = pool_.Use(planned.sweep.run);
  LogIfFailed(planned.sweep.name, has_backlog.status());
  const absl::Time end = absl::Now();
  const absl::MutexLock lock(mutex_);
  planned.due =
      std::min(planned.due, has_backlog.value_or(false) ? end : end + planned.sweep.interval);
  planned.rested = end + std::clamp((end - start) * 4, absl::Milliseconds(10), absl::Seconds(1));
  is_sweeping_ = false;
  changed_.Signal();
}

// One statement for all kinds, so that an idle replica is nearly silent.
absl::StatusOr<bool> JobRunner::FindDue(Session& session) {
  if (queues_.empty()) return false;
  // Each kind's earliest comes first.
  const JobQueue* last = nullptr;
  ABSL_RETURN_IF_ERROR(session.Run(jobs_sql::kFindDue, {}, [&](const Row& row) {
    JobQueue* queue = QueueOf(row.Text("kind"));
    if (queue == nullptr) return;
    const absl::Time now = row.Time("now");
    const absl::Time due = row.Time("due_at");
    if (std::exchange(last, queue) != queue) queue->NoteEarliest(std::min(due, now));
    queue->NoteDue(row.String("account"), absl::Now() + (due - now));
  }));
  return false;
}

}  // namespace oncepay
