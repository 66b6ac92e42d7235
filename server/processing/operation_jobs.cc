#include "processing/operation_jobs.h"

#include "absl/status/status_macros.h"
#include "accounts/customers.h"
#include "base/backoff.h"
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
  if (!job.has_foreign_customer) return std::nullopt;
  return Outcome{.state = Outcome::State::kFailed,
                 .failure_code = "customer_not_allowed",
                 .failure_message = "This customer is not one of yours."};
}

absl::Duration PauseAfter(const Unknown& unknown, const Operation& operation) {
  // A charge is tried more often as its time runs out, so that it outlasts any shorter outage.
  const absl::Duration most = operation.MayBegin()
                                  ? std::clamp((operation.begin_by - absl::Now()) / 4,
                                               absl::Milliseconds(250), kLongestBackoff)
                                  : kLongestBackoff;
  return unknown.retry_after.value_or(Backoff(operation.tries, most));
}

void HeedReport(OperationJob& job) {
  if (const auto* outcome = std::get_if<Outcome>(&job.report)) {
    metrics::CountProcessorTry(outcome->state < Outcome::State::kNeedsPayer ? "settled"
                                                                            : "waiting");
  } else if (const auto* unknown = std::get_if<Unknown>(&job.report)) {
    metrics::CountProcessorTry("unknown");
    Log(Level::kInfo, "processor outcome not yet known",
        {{"resource_id", job.subject}, {"cause", unknown->cause}});
    job.Fail(unknown->cause, PauseAfter(*unknown, *job.operation));
    // What has begun goes ahead of the rest of its batch.
    job.priority = std::min(job.priority, Priority::kSoon);
  } else {
    metrics::CountProcessorTry("progress");
    job.GoOn();
  }
}

}  // namespace

OperationJobs::OperationJobs(AccountClient& account, std::function<void()> on_commit)
    : JobsOf({.kind = kOperationJob,
              .accounts = {account.name()},
              .capacity = account.adapter().abilities().capacity,
              // So that a checkout need not wait for a slow answer to bulk work.
              .kept_for_awaited = account.adapter().abilities().capacity / 8,
              .timeout = account.timeout(),
              .longest_backoff = kLongestBackoff,
              .on_commit = std::move(on_commit)}),
      account_(account) {}

size_t OperationJobs::Room() const {
  if (!account_.is_proven()) return 0;
  return account_.throttle() != nullptr ? account_.throttle()->Room(absl::Now()) : SIZE_MAX;
}

absl::Status OperationJobs::Load(Session& session, const Batch& jobs) {
  for (OperationJob* job : jobs) job->operation.reset();
  const absl::Time asked = absl::Now();
  ABSL_RETURN_IF_ERROR(session.Run(processing_sql::kLoadOperations,
                                   Leases(jobs).Set("account_id", account_.proven_id()),
                                   [&](const Row& row) {
                                     OperationJob& job = *jobs[row.Index(jobs.size())];
                                     job.operation = ReadOperation(row, asked);
                                     job.payment = ReadPayment(row);
                                   }));
  return CheckCustomers(session, jobs);
}

absl::Status OperationJobs::CheckCustomers(Session& session, Batch jobs) const {
  // One with a reference has passed this before.
  std::erase_if(jobs, [](const OperationJob* job) {
    return !job->operation || job->operation->kind != OperationKind::kCharge ||
           !job->operation->reference.empty() || job->payment.customer().empty();
  });
  if (jobs.empty()) return absl::OkStatus();
  std::vector<CustomerUse> uses;
  for (const OperationJob* job : jobs)
    uses.push_back({job->user, job->subject, job->payment.customer()});
  ABSL_ASSIGN_OR_RETURN(const std::vector<bool> allowed,
                        ClaimCustomers(session, account_.name(), uses));
  for (size_t i = 0; i < jobs.size(); ++i) jobs[i]->has_foreign_customer = !allowed[i];
  return absl::OkStatus();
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
    const Context context = account_.NewContext(
        job.deadline, job.subject,
        job.priority == Priority::kAwaited ? Throttle::Rank::kCheckout : Throttle::Rank::kBulk);
    const Attempt attempt = CurrentAttempt(job.payment, job.operation);
    job.report = co_await account_.adapter().Send(context, *job.operation, attempt, job.payment);
  }
  HeedReport(job);
  co_return absl::OkStatus();
}

absl::Status OperationJobs::Record(Session& session, const Batch& jobs) {
  std::vector<OperationPlace> answered;
  for (const OperationJob* job : jobs) {
    if (std::holds_alternative<Outcome>(job->report)) answered.push_back(job->place());
  }
  ABSL_ASSIGN_OR_RETURN(Observations observations, Observations::LockToAnswer(session, answered));

  Batch unfinished;
  std::vector<Notification> later;
  for (OperationJob* job : jobs) {
    const auto* outcome = std::get_if<Outcome>(&job->report);
    const std::optional<LockedOperation> stored = observations.OperationAt(job->place());
    if (outcome == nullptr) {
      unfinished.push_back(job);
    } else if (stored && stored->lease == job->lease && stored->id == job->operation->id) {
      ABSL_RETURN_IF_ERROR(observations.Answer(job->place(), *outcome));
      std::ranges::copy(job->report.later, std::back_inserter(later));
    } else {
      // If a cancel has taken the charge's place, it learns the outcome for itself.
      job->Fail("", absl::ZeroDuration());
      unfinished.push_back(job);
    }
  }
  ABSL_RETURN_IF_ERROR(RecordSteps(session, unfinished));
  ABSL_RETURN_IF_ERROR(Finish(session, unfinished));
  ABSL_RETURN_IF_ERROR(observations.Write(session));
  return StoreNotifications(session, account_.name(), later);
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
