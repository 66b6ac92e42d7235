#include "processing/method_jobs.h"

#include "telemetry/log.h"

namespace oncepay {

MethodJobs::MethodJobs(const Processing& processing)
    : JobsOf({.kind = kMethodJob,
              .capacity = 64,
              .timeout = processing.accounts.options().timeout,
              .longest_backoff = absl::Hours(1),
              .on_commit = processing.on_change}),
      processing_(processing) {}

Places MethodJobs::PlacesOf(const std::string& account) const {
  const AccountDirectory::Client client = processing_.accounts.Find(account);
  return client != nullptr && client->is_proven() ? Places{4} : Places{};
}

absl::Status MethodJobs::Load(Session& session, const Batch& jobs) {
  std::vector<OwnedId> ids;
  for (const MethodJob* job : jobs) ids.emplace_back(job->user, job->subject);
  ABSL_ASSIGN_OR_RETURN(KeptMethods methods, ReadKeptMethods(session, ids));
  for (MethodJob* job : jobs) {
    job->client = processing_.accounts.Find(job->account);
    job->method = methods[OwnedId(job->user, job->subject)];
  }
  return absl::OkStatus();
}

Task<absl::Status> MethodJobs::Run(MethodJob& job) {
  if (job.client == nullptr)
    co_return absl::UnavailableError("this replica cannot reach its account");
  const Context context = job.client->NewContext(job.deadline, job.subject);
  const Adapter& adapter = job.client->adapter();
  const SeenMethod method{job.method.token, job.method.customer, job.method.shown.summary()};
  absl::Status removed;
  if (job.method.is_deleted()) {
    removed = co_await adapter.RemoveMethod(context, method);
    if (removed.ok()) co_return removed;
  }
  const auto read = co_await adapter.ReadMethod(context, method);
  job.summary = read.value_or(std::nullopt);
  const absl::Status status = job.summary ? removed : read.status();
  if (!status.ok()) {
    Log(job.tries > 10 ? Level::kWarning : Level::kInfo,
        "a saved method could not be read or removed at the processor",
        {{"resource_id", job.subject}, {"cause", status.message()}});
  }
  co_return status;
}

absl::Status MethodJobs::Record(Session& session, const Batch& jobs) {
  for (const MethodJob* job : jobs) {
    if (job->next != Job::Next::kEnd) continue;
    const OwnedId id(job->user, job->subject);
    ABSL_RETURN_IF_ERROR(job->summary ? DescribeMethod(session, id, *job->summary)
                                      : DeleteMethod(session, id, kProcessorActor).status());
  }
  return Finish(session, jobs);
}

}  // namespace oncepay
