#include "jobs/job.h"

#include "absl/status/status_macros.h"
#include "jobs/jobs_sql.h"

namespace oncepay {
namespace {

absl::Status Want(Session& session, std::string_view statement, std::string_view kind,
                  const std::vector<WantedJob>& jobs) {
  if (jobs.empty()) return absl::OkStatus();
  return session.Run(statement, Params()
                                    .Set("kind", kind)
                                    .SetTable("wanted", jobs, Column("user_id", &WantedJob::user),
                                              Column("subject", &WantedJob::subject),
                                              Column("account", &WantedJob::account),
                                              Column("delay", &WantedJob::delay),
                                              Column("priority", [](const WantedJob& job) {
                                                return static_cast<int64_t>(job.priority);
                                              })));
}

}  // namespace

absl::Status ScheduleJobs(Session& session, std::string_view kind,
                          const std::vector<WantedJob>& jobs) {
  return Want(session, jobs_sql::kSchedule, kind, jobs);
}

absl::Status AddMissingJobs(Session& session, std::string_view kind,
                            const std::vector<WantedJob>& jobs) {
  return Want(session, jobs_sql::kAddMissing, kind, jobs);
}

Params LeasesOf(std::string_view kind, std::span<Job* const> jobs) {
  Params params;
  params.SetTable("leases", jobs, Column("user_id", &Job::user), Column("subject", &Job::subject),
                  Column("kind", [kind](const Job*) { return kind; }),
                  Column("lease", &Job::lease));
  return params;
}

absl::Status FinishJobs(Session& session, const JobTerms& terms, std::span<Job* const> jobs) {
  const auto run = [&](std::string_view statement, const std::vector<Job*>& some,
                       const Params& params) {
    if (some.empty()) return absl::OkStatus();
    return session.Run(statement, params,
                       [&](const Row& row) { some[row.Index(some.size())]->was_held = true; });
  };
  std::vector<Job*> ending;
  for (Job* job : jobs) {
    job->was_held = false;
    if (job->next == Job::Next::kEnd) ending.push_back(job);
  }
  ABSL_RETURN_IF_ERROR(run(jobs_sql::kEnd, ending, LeasesOf(terms.kind, ending)));

  std::vector<Job*> staying;
  std::ranges::remove_copy_if(jobs, std::back_inserter(staying), &Job::was_held);
  const auto goes_on = [](const Job* job) { return job->next == Job::Next::kGoOn; };
  return run(
      jobs_sql::kKeep, staying,
      LeasesOf(terms.kind, staying)
          .SetTable(
              "leases", staying, Column("goes_on", goes_on), Column("error", &Job::error),
              Column("tries",
                     [](const Job* job) { return job->next == Job::Next::kEnd ? 0 : job->tries; }),
              Column("priority",
                     [](const Job* job) { return static_cast<int64_t>(job->priority); }),
              Column("delay", [&](const Job* job) {
                return goes_on(job) ? terms.lease_duration() : job->delay;
              })));
}

}  // namespace oncepay
