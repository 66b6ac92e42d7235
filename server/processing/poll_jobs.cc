#include "processing/poll_jobs.h"

#include "absl/status/status_macros.h"
#include "processing/observations.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

PollJobs::PollJobs(AccountClient& account, std::function<void()> on_commit)
    : JobsOf({.kind = kPollJob,
              .accounts = {account.name()},
              .capacity = 16,
              .kept_for_awaited = 4,
              .timeout = account.timeout(),
              .longest_backoff = absl::Hours(1),
              .on_commit = std::move(on_commit)}),
      account_(account) {}

absl::Status PollJobs::Load(Session& session, const Batch& jobs) {
  std::vector<OwnedId> payments;
  for (const PollJob* job : jobs) payments.emplace_back(job->user, job->subject);
  ABSL_ASSIGN_OR_RETURN(RecordsById all, ReadRecords(session, payments));
  for (PollJob* job : jobs) job->records = std::move(all[OwnedId(job->user, job->subject)]);
  return absl::OkStatus();
}

Task<absl::Status> PollJobs::Run(PollJob& job) {
  if (!account_.adapter().abilities().can_read) co_return absl::OkStatus();
  if (job.records.payment.processor_reference().empty())
    co_return absl::UnavailableError("its charge has yet to be answered");
  // Even one that a payer waits for gives way to checkouts, since anybody can reload a page.
  const Context context = account_.NewContext(job.deadline, job.subject);
  const absl::StatusOr<Observation> seen = co_await account_.adapter().Read(context, job.records);
  metrics::CountPoll(seen.ok());
  if (seen.ok()) {
    job.seen = *seen;
  } else {
    Log(Level::kInfo, "a payment could not be read at the processor",
        {{"resource_id", job.subject}, {"cause", seen.status().message()}});
  }
  co_return seen.status();
}

absl::Status PollJobs::Record(Session& session, const Batch& jobs) {
  std::vector<OwnedId> payments;
  for (const PollJob* job : jobs) {
    if (job->seen) payments.emplace_back(job->user, job->subject);
  }
  ABSL_ASSIGN_OR_RETURN(Observations observations, Observations::Lock(session, payments));
  // What it has seen counts even if its lease has been superseded: Observe takes any order.
  for (const PollJob* job : jobs) {
    if (!job->seen) continue;
    ABSL_RETURN_IF_ERROR(observations.Observe({job->user, job->subject}, *job->seen).status());
  }
  ABSL_RETURN_IF_ERROR(Finish(session, jobs));
  return observations.Write(session);
}

}  // namespace oncepay
