#include "processing/operation_jobs.h"

#include "absl/status/status_macros.h"
#include "base/backoff.h"
#include "processing/charge_tokens.h"
#include "processing/inbox.h"
#include "processing/processing_sql.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

constexpr absl::Duration kLongestBackoff = absl::Minutes(5);

// What needs no word from the processor.
std::optional<Outcome> ForegoneOutcome(const OperationJob& job) {
  const Operation& operation = *job.operation;
  if (operation.kind == OperationKind::kCharge && !operation.MayBegin() &&
      (operation.is_preparing || operation.tries == 1))
    return ChargeTimedOut();
  return job.refusal;
}

absl::Duration PauseAfter(const Unknown& unknown, const Operation& operation) {
  // A charge is tried more often as its time runs out, so that it outlasts any shorter outage.
  const absl::Duration most = operation.MayBegin()
                                  ? std::clamp((operation.begin_by - absl::Now()) / 4,
                                               absl::Milliseconds(250), kLongestBackoff)
                                  : kLongestBackoff;
  return unknown.retry_after.value_or(Backoff(operation.tries, most));
}

// No poll follows an attempt that was not chosen, so its operation goes on until its money is free.
bool IsUnreleased(const OperationJob& job) {
  using enum Outcome::State;
  const auto* outcome = std::get_if<Outcome>(&job.report);
  const Operation& operation = job.operation.value();
  if (outcome == nullptr || !operation.IsOfAttempt() || !job.attempt.HasEnded()) return false;
  return outcome->state == kWaiting ||
         (outcome->state == kAuthorized && operation.kind == OperationKind::kCancel &&
          !job.attempt.reference.empty());
}

// A commit can be read and then lost in a failover, and nothing would close a page that we have
// forgotten. So its id is stored alone, and its URL follows by a job, once that id is durable.
void HoldBackPage(OperationJob& job) {
  auto* outcome = std::get_if<Outcome>(&job.report);
  if (outcome == nullptr || outcome->page.empty()) return;
  const std::string& id = job.operation.value().id;
  job.report.later.push_back({"page_" + id, job.subject, SeenAttempt{*outcome, id}});
  *outcome = {.state = Outcome::State::kWaiting, .page = outcome->page};
}

void HeedReport(OperationJob& job) {
  CompleteReport(job);
  HoldBackPage(job);
  if (IsUnreleased(job)) job.report = Unknown{"the processor has not released the money"};
  if (const auto* outcome = std::get_if<Outcome>(&job.report)) {
    metrics::CountProcessorTry(
        job.account, outcome->state < Outcome::State::kNeedsPayer ? "settled" : "waiting");
  } else if (const auto* unknown = std::get_if<Unknown>(&job.report)) {
    metrics::CountProcessorTry(job.account, "unknown");
    Log(Level::kInfo, "processor outcome not yet known",
        {{"resource_id", job.subject}, {"cause", unknown->cause}});
    job.Fail(unknown->cause, PauseAfter(*unknown, *job.operation));
    // What has begun goes ahead of the rest of its batch.
    job.priority = std::min(job.priority, Priority::kSoon);
  } else {
    metrics::CountProcessorTry(job.account, "progress");
    job.GoOn();
  }
}

}  // namespace

OperationJobs::OperationJobs(const Processing& processing)
    : JobsOf({.kind = kOperationJob,
              .capacity = 2048,
              .timeout = processing.accounts.options().timeout,
              .longest_backoff = kLongestBackoff,
              .on_commit = processing.on_change}),
      processing_(processing) {}

Places OperationJobs::PlacesOf(const std::string& account) const {
  const AccountDirectory::Client client = processing_.accounts.Find(account);
  if (client == nullptr || !client->is_proven()) return {};
  const size_t capacity = client->adapter().abilities().capacity;
  // Some are kept, so that a checkout need not wait for a slow answer to bulk work.
  return {capacity, capacity / 8,
          client->throttle() != nullptr ? client->throttle()->Room(absl::Now()) : SIZE_MAX};
}

absl::Status OperationJobs::Load(Session& session, const Batch& jobs) {
  std::map<std::string, AccountDirectory::Client> clients;
  for (OperationJob* job : jobs) {
    job->operation.reset();

    const auto [entry, is_new] = clients.try_emplace(job->account);
    if (is_new) entry->second = processing_.accounts.Find(job->account);
    job->client = entry->second;
  }
  std::erase_if(clients, [](const auto& entry) { return entry.second == nullptr; });
  const absl::Time asked = absl::Now();
  ABSL_RETURN_IF_ERROR(session.Run(
      processing_sql::kLoadOperations,
      Leases(jobs).SetTable(
          "proven", clients, Column("name", [](const auto& entry) { return entry.first; }),
          Column("id", [](const auto& entry) { return entry.second->proven_id(); })),
      [&](const Row& row) {
        OperationJob& job = *jobs[row.Index(jobs.size())];
        const Operation& operation = job.operation.emplace(ReadOperation(row, asked));
        pb::Payment payment = ReadPayment(row);
        const int index =
            operation.IsOfAttempt() ? IndexOfAttempt(job.subject) : CurrentIndex(payment);
        job.attempt =
            AttemptOf(payment, index, operation.IsOfAttempt() ? job.operation : std::nullopt);
        job.payment = AsOnlyAttempt(std::move(payment), index);
      }));
  return LoadTokens(session, jobs);
}

Task<absl::Status> OperationJobs::Run(OperationJob& job) {
  job.report = Report();
  if (!job.operation) {
    job.GiveBack("", absl::Seconds(1));
    co_return absl::OkStatus();
  }
  if (const std::optional<Outcome> outcome = ForegoneOutcome(job)) {
    job.report = *outcome;
  } else {
    Context context = job.client->NewContext(
        job.deadline, job.subject,
        job.priority == Priority::kAwaited ? Throttle::Rank::kCheckout : Throttle::Rank::kBulk);
    if (job.payment.has_action_timeout())
      context.action_timeout = ToDuration(job.payment.action_timeout());
    context.customer_name = job.payer.name;
    job.report =
        co_await job.client->adapter().Send(context, *job.operation, job.attempt, job.payment);
  }
  HeedReport(job);
  co_return absl::OkStatus();
}

absl::Status OperationJobs::Record(Session& session, const Batch& jobs) {
  std::vector<OperationPlace> answered;
  for (const OperationJob* job : jobs) {
    if (std::holds_alternative<Outcome>(job->report)) answered.push_back(job->place());
  }
  ABSL_ASSIGN_OR_RETURN(Observations observations,
                        Observations::LockToAnswer(session, processing_, answered));

  Batch unfinished;
  Batch heard;
  std::map<std::string, std::vector<Notification>> later;
  for (OperationJob* job : jobs) {
    const auto* outcome = std::get_if<Outcome>(&job->report);
    (outcome == nullptr ? unfinished : heard).push_back(job);
    const std::optional<LockedOperation> stored = observations.OperationAt(job->place());
    if (outcome == nullptr || !stored || stored->lease != job->lease) continue;
    const Operation& sent = job->operation.value();
    if (stored->id == sent.id) {
      ABSL_RETURN_IF_ERROR(observations.Answer(job->place(), *outcome));
    } else if (job->payment.authorizes_first()) {
      // It has been abandoned meanwhile, and this may be the only word of its hold.
      ABSL_RETURN_IF_ERROR(
          observations.Observe(job->place().payment, AnswerTo(sent, *outcome)).status());
    } else {
      continue;  // The cancel that has taken the charge's place learns the outcome for itself.
    }
    std::ranges::copy(job->report.later, std::back_inserter(later[job->account]));
  }
  // What is owed in its place, such as the capture of a hold, keeps its lease.
  Batch replaced;
  for (OperationJob* job : heard) {
    const std::optional<LockedOperation> next = observations.OperationAt(job->place());
    if (!next || next->is_accepted) continue;
    job->GoOn();
    unfinished.push_back(job);
    replaced.push_back(job);
    if (!next->is_awaited) job->priority = std::max(job->priority, Priority::kSoon);
  }
  ABSL_RETURN_IF_ERROR(RecordSteps(session, unfinished));
  ABSL_RETURN_IF_ERROR(Finish(session, unfinished));
  ABSL_RETURN_IF_ERROR(observations.Write(session));
  if (!replaced.empty()) {
    ABSL_RETURN_IF_ERROR(session.Run(processing_sql::kTakeOnReplacements, Leases(replaced)));
  }
  ABSL_RETURN_IF_ERROR(RecordTokens(session, jobs));
  for (auto& [account, notifications] : later)
    ABSL_RETURN_IF_ERROR(
        StoreNotifications(session, processing_.jobs, account, std::move(notifications)));
  return absl::OkStatus();
}

// The next try can learn any other report anew, but not that its request is paused.
absl::Status OperationJobs::Salvage(Session& session, std::span<Job* const> jobs) {
  Batch unknown = Cast(jobs);
  std::erase_if(unknown, [](const OperationJob* job) {
    return !std::holds_alternative<Unknown>(job->report);
  });
  return RecordSteps(session, unknown);
}

// What the next try must know: a reference, or that the request must not be sent again.
absl::Status OperationJobs::RecordSteps(Session& session, Batch jobs) const {
  const auto reference_of = [](const OperationJob* job) -> std::optional<std::string> {
    const auto* progress = std::get_if<Progress>(&job->report);
    return progress != nullptr ? std::optional(progress->reference) : std::nullopt;
  };
  std::erase_if(jobs, [&](const OperationJob* job) {
    const auto* unknown = std::get_if<Unknown>(&job->report);
    return unknown != nullptr ? !unknown->is_paused : !reference_of(job);
  });
  if (jobs.empty()) return absl::OkStatus();
  return session.Run(processing_sql::kRecordSteps,
                     Leases(jobs).SetTable("leases", jobs, Column("reference", reference_of)));
}

}  // namespace oncepay
