#pragma once

// A job is a row of background work that any replica may lease.

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/task.h"
#include "postgres/session.h"

namespace oncepay {

// Rows store these numbers, and the lowest goes first.
enum class Priority : uint8_t { kAwaited = 0, kSoon = 1, kBulk = 2 };
inline constexpr auto kPriorities = std::to_array<int64_t>({0, 1, 2});

// One lease of a job. Each kind derives its own type from this.
struct Job {
  virtual ~Job() = default;

  // What is to become of it. Each step begins as End.
  void End() { Set(Next::kEnd, absl::Seconds(1), tries, ""); }
  void RunAgainIn(absl::Duration pause) { Set(Next::kRest, pause, 0, ""); }
  void Fail(std::string cause, absl::Duration pause) {
    Set(Next::kRest, pause, tries, std::move(cause));
  }
  // For one that has done nothing, so that this try does not count.
  void GiveBack(std::string cause, absl::Duration pause) {
    Set(Next::kRest, pause, tries - 1, std::move(cause));
  }
  // Renews the lease, and runs its next step here as soon as this one is recorded.
  void GoOn() { Set(Next::kGoOn, absl::ZeroDuration(), 1, ""); }

  std::string user;
  // What it is about. A user has one job of a kind for each.
  std::string subject;
  // Only a replica that has this may run it.
  std::string account;
  Priority priority = Priority::kAwaited;
  // Random. Only the latest holder's record counts.
  int64_t lease = 0;
  // Leases since it last got anywhere, with this one.
  int64_t tries = 1;
  // No request may be under way after this, since another replica may soon take over.
  absl::Time deadline;

  enum class Next : uint8_t { kEnd, kRest, kGoOn };
  Next next = Next::kEnd;
  absl::Duration delay;
  std::string error;
  // Set by FinishJobs, unless the lease has been superseded.
  bool was_held = false;

 private:
  void Set(Next how, absl::Duration pause, int64_t new_tries, std::string cause) {
    std::tie(next, delay, tries, error) = std::tuple(how, pause, new_tries, std::move(cause));
  }
};

struct JobTerms {
  std::string_view kind;
  // How many may be under way at once, for all accounts together.
  size_t capacity;
  // Of one step. A lease lasts a quarter longer.
  absl::Duration timeout;
  // After a step that returns an error.
  absl::Duration longest_backoff;
  // Told after each batch has been recorded.
  std::function<void()> on_commit = [] {};

  absl::Duration lease_duration() const { return timeout * 1.25; }
};

// One account's part of a kind's capacity. With none, its jobs are left to other replicas.
struct Places {
  size_t in_all = 0;
  size_t kept_for_awaited = 0;
  // How many more could begin now, whatever is under way.
  size_t room = SIZE_MAX;
};

// What the runner needs to know of a kind of job. Derive from JobsOf instead.
class JobKind {
 public:
  explicit JobKind(JobTerms terms) : terms_(std::move(terms)) {}
  virtual ~JobKind() = default;

  const JobTerms& terms() const { return terms_; }
  virtual Places PlacesOf(const std::string& account) const = 0;

  virtual std::unique_ptr<Job> NewJob(const Job& leased) const = 0;
  virtual absl::Status LoadAny(Session& session, std::span<Job* const> jobs) = 0;
  virtual Task<absl::Status> RunAny(Job& job) = 0;
  virtual absl::Status RecordAny(Session& session, std::span<Job* const> jobs) = 0;
  // For those that have failed to load or to be recorded, just before their leases end.
  virtual absl::Status Salvage(Session& /*session*/, std::span<Job* const> /*jobs*/) {
    return absl::OkStatus();
  }

 private:
  const JobTerms terms_;
};

// Makes `@leases`, for {{jobs/is_leased}}.
Params LeasesOf(std::string_view kind, std::span<Job* const> jobs);

// Ends, puts off or renews each lease, as its job says. Call it within a transaction.
absl::Status FinishJobs(Session& session, const JobTerms& terms, std::span<Job* const> jobs);

// Each step of a job is Load, Run and Record. The first and the last are done for many at once, and
// after an error are tried again for fewer, so both must be harmless twice.
template <typename Own>
class JobsOf : public JobKind {
 public:
  using JobKind::JobKind;

 protected:
  using Batch = std::vector<Own*>;

  // Reads what Run needs.
  virtual absl::Status Load(Session& /*session*/, const Batch& /*jobs*/) {
    return absl::OkStatus();
  }
  // Must not block. It starts only once the lease is as durable as any answer.
  virtual Task<absl::Status> Run(Own& job) = 0;
  // In one transaction. It must call Finish, after it has locked any payment.
  virtual absl::Status Record(Session& session, const Batch& jobs) = 0;

  absl::Status Finish(Session& session, const Batch& jobs) const {
    return FinishJobs(session, terms(), std::vector<Job*>(jobs.begin(), jobs.end()));
  }
  Params Leases(const Batch& jobs) const {
    return LeasesOf(terms().kind, std::vector<Job*>(jobs.begin(), jobs.end()));
  }

  static Batch Cast(std::span<Job* const> jobs) {
    Batch batch;
    for (Job* job : jobs) batch.push_back(static_cast<Own*>(job));
    return batch;
  }

 private:
  std::unique_ptr<Job> NewJob(const Job& leased) const final {
    auto job = std::make_unique<Own>();
    static_cast<Job&>(*job) = leased;
    return job;
  }
  absl::Status LoadAny(Session& session, std::span<Job* const> jobs) final {
    return Load(session, Cast(jobs));
  }
  Task<absl::Status> RunAny(Job& job) final { return Run(static_cast<Own&>(job)); }
  absl::Status RecordAny(Session& session, std::span<Job* const> jobs) final {
    return Record(session, Cast(jobs));
  }
};

struct WantedJob {
  std::string user;
  std::string subject;
  std::string account;
  Priority priority = Priority::kSoon;
  absl::Duration delay;
};

// Makes sure that a run of each begins after this commit, and by its delay if there is room.
absl::Status ScheduleJobs(Session& session, std::string_view kind,
                          const std::vector<WantedJob>& jobs);
// The same, but leaves a job that exists as it is, in its lease or its backoff.
absl::Status AddMissingJobs(Session& session, std::string_view kind,
                            const std::vector<WantedJob>& jobs);

}  // namespace oncepay
