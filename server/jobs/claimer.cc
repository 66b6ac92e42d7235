#include "jobs/claimer.h"

#include "absl/random/random.h"
#include "jobs/jobs_sql.h"

namespace oncepay {

int64_t NewLease() {
  thread_local absl::BitGen random;
  return absl::Uniform<int64_t>(random, 1, INT64_MAX);
}

absl::StatusOr<std::vector<Job>> Claimer::Claim(Session& session, const std::string& account,
                                                Room room, absl::Time since) {
  auto& first_users = first_users_[account];
  Job job;
  job.account = account;
  job.lease = NewLease();
  // Counted from before the lease begins, so that the step ends well within it.
  job.deadline = absl::Now() + terms_.timeout;
  return session.Query(session.IsCitus() ? jobs_sql::kClaimOnCitus : jobs_sql::kClaim,
                       Params()
                           .Set("kind", terms_.kind)
                           .Set("account", account)
                           .Set("since", since)
                           .Set("lease", job.lease)
                           .Set("duration", terms_.lease_duration())
                           .Set("count", static_cast<int64_t>(room.in_all))
                           .Set("unawaited_count", static_cast<int64_t>(room.for_unawaited))
                           .SetTable("turns", kPriorities, Column("priority", std::identity()))
                           .SetTable("turns", first_users, Column("first_user", std::identity())),
                       [&](const Row& row) {
                         job.user = row.Text("user_id");
                         job.subject = row.Text("subject");
                         job.tries = row.Int("tries");
                         job.priority = static_cast<Priority>(row.Int("priority"));
                         first_users.at(row.Int("priority")) = job.user + '\1';
                         return job;
                       });
}

}  // namespace oncepay
