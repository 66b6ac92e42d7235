#include "processing/poll_jobs.h"

#include "absl/status/status_macros.h"
#include "processing/observations.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

PollJobs::PollJobs(const Processing& processing)
    : JobsOf({.kind = kPollJob,
              .capacity = 512,
              .timeout = processing.accounts.options().timeout,
              .longest_backoff = absl::Hours(1),
              .on_commit = processing.on_change}),
      processing_(processing) {}

Places PollJobs::PlacesOf(const std::string& account) const {
  const AccountDirectory::Client client = processing_.accounts.Find(account);
  return client != nullptr && client->is_proven() ? Places{16, 4} : Places{};
}

absl::Status PollJobs::Load(Session& session, const Batch& jobs) {
  std::vector<OwnedId> payments;
  for (const PollJob* job : jobs) payments.push_back(job->payment());
  ABSL_ASSIGN_OR_RETURN(RecordsById all, ReadRecords(session, payments));
  for (PollJob* job : jobs) {
    job->client = processing_.accounts.Find(job->account);
    job->records = all[job->payment()];
    job->records.payment =
        AsOnlyAttempt(std::move(job->records.payment), IndexOfAttempt(job->subject));
  }
  return absl::OkStatus();
}

Task<absl::Status> PollJobs::Run(PollJob& job) {
  if (job.client == nullptr) co_return absl::UnavailableError("this replica cannot read it");
  if (!job.client->adapter().abilities().can_read) co_return absl::OkStatus();
  if (job.records.payment.processor_reference().empty() &&
      job.records.payment.page_reference().empty()) {
    co_return HasOperation(job.records.payment)
        ? absl::UnavailableError("its charge has yet to be answered")
        : absl::OkStatus();
  }
  // Even one that a payer waits for gives way to checkouts, since anybody can reload a page.
  const Context context = job.client->NewContext(job.deadline, job.subject);
  const absl::StatusOr<Observation> seen =
      co_await job.client->adapter().Read(context, job.records);
  metrics::CountPoll(job.account, seen.ok());
  if (seen.ok()) {
    job.seen.emplace(*seen).attempt_id = job.subject;
  } else {
    Log(Level::kInfo, "a payment could not be read at the processor",
        {{"resource_id", job.subject}, {"cause", seen.status().message()}});
  }
  co_return seen.status();
}

absl::Status PollJobs::Record(Session& session, const Batch& jobs) {
  std::vector<OwnedId> payments;
  for (const PollJob* job : jobs) {
    if (job->seen) payments.push_back(job->payment());
  }
  ABSL_ASSIGN_OR_RETURN(Observations observations,
                        Observations::Lock(session, processing_, payments));
  // What it has seen counts even if its lease has been superseded: Observe takes any order.
  for (const PollJob* job : jobs) {
    if (!job->seen) continue;
    ABSL_RETURN_IF_ERROR(observations.Observe(job->payment(), *job->seen).status());
  }
  ABSL_RETURN_IF_ERROR(Finish(session, jobs));
  return observations.Write(session);
}

}  // namespace oncepay
