#include "processor/worker.h"

#include <utility>

#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"
#include "accounts/customers.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

namespace {

const std::string& UserOf(const Attempted& attempt) { return attempt.operation.user; }

std::string_view NameOf(const Report& report) {
  return std::visit(absl::Overload([](const Unknown&) { return "unknown"; },
                                   [](const Progress&) { return "progress"; },
                                   [](const Outcome& outcome) {
                                     return outcome.state == Outcome::State::kNeedsPayer ||
                                                    outcome.state == Outcome::State::kWaiting
                                                ? "waiting"
                                                : "settled";
                                   }),
                    report);
}

}  // namespace

Worker::Worker(Pool& pool, std::string name, const Proof& proof,
               std::unique_ptr<Processor> processor, absl::Duration timeout,
               std::function<void()> on_commit)
    : pool_(pool),
      name_(std::move(name)),
      proof_(proof),
      processor_(std::move(processor)),
      timeout_(timeout),
      on_commit_(std::move(on_commit)),
      thread_(absl::Milliseconds(200), [this] { LogIfFailed("send owed work", RunOnce()); }) {}

Worker::~Worker() {
  thread_.Stop();
  processor_.reset();
  LogIfFailed("release leases", RecordReports(absl::Now() + absl::Seconds(1)));
}

absl::StatusOr<std::vector<Operation>> Worker::LeaseSome(Session& session, size_t room,
                                                         size_t bulk_room) {
  if (absl::AbsDuration(absl::Now() - earliest_due_read_) > absl::Seconds(2)) {
    ABSL_ASSIGN_OR_RETURN(earliest_due_, EarliestDue(session));
    earliest_due_read_ = absl::Now();
  }
  // The margin is for work that was still being committed then.
  return Lease(session, {name_, proof_.account_id(), processor_->PreparesCharges(), room, bulk_room,
                         earliest_due_ - absl::Seconds(1), timeout_ * 1.25});
}

absl::Status Worker::RunOnce() {
  ABSL_RETURN_IF_ERROR(RecordReports(absl::Now() + limits::kDatabaseWait));
  const size_t free = processor_->capacity() - unrecorded_;
  if (free == 0 || !proof_.holds()) return absl::OkStatus();
  const size_t room = std::min(free, processor_->Room());
  if (room == 0) {
    absl::SleepFor(absl::Milliseconds(10));
    Wake();
    return absl::OkStatus();
  }
  // Bulk work leaves an eighth free, so that a checkout need not wait for a slow answer.
  const size_t bulk_room = std::min(room, free - std::min(free, processor_->capacity() / 8));
  // Counted from before the lease begins, so that the attempt ends well within it.
  const absl::Time deadline = absl::Now() + timeout_;
  ABSL_ASSIGN_OR_RETURN(std::vector<Operation> operations, pool_.Use([&](Session& session) {
    return LeaseSome(session, room, bulk_room);
  }));
  unrecorded_ += operations.size();
  if (!operations.empty()) Wake();
  HoldBackForeignCustomers(operations);
  for (Operation& leased : operations) {
    leased.deadline = deadline;
    auto owner = std::make_unique<Operation>(std::move(leased));
    const Operation& operation = *owner;
    processor_->Start(operation, [this, owner = std::move(owner)](Report report) {
      Collect(std::move(*owner), std::move(report));
    });
  }
  return absl::OkStatus();
}

void Worker::HoldBackForeignCustomers(std::vector<Operation>& operations) {
  // One with a reference has passed this before.
  const auto needs_check = [](const Operation& operation) {
    return operation.kind == OperationKind::kCharge && operation.reference.empty() &&
           !operation.payment.customer().empty();
  };
  std::vector<CustomerUse> uses;
  for (const Operation& operation : operations) {
    if (needs_check(operation))
      uses.push_back({operation.user, operation.resource_id, operation.payment.customer()});
  }
  if (uses.empty()) return;
  const absl::StatusOr<std::vector<bool>> allowed =
      pool_.Insist([&](Session& session) { return ClaimCustomers(session, name_, uses); });
  for (size_t use = 0; Operation& operation : std::exchange(operations, {})) {
    if (!needs_check(operation) || (allowed.ok() && (*allowed)[use++])) {
      operations.push_back(std::move(operation));
    } else if (!allowed.ok()) {
      Collect(std::move(operation), Unknown{"the database did not say whose customer it is"});
    } else {
      Collect(std::move(operation),
              Outcome{.state = Outcome::State::kFailed,
                      .failure_code = "customer_not_allowed",
                      .failure_message = "This customer is not one of yours."});
    }
  }
}

void Worker::Collect(Operation operation, Report report) {
  metrics::CountProcessorAttempt(NameOf(report));
  if (const auto* unknown = std::get_if<Unknown>(&report)) {
    Log(Level::kInfo, "processor outcome not yet known",
        {{"resource_id", operation.resource_id}, {"cause", unknown->cause}});
  }
  const absl::MutexLock lock(mutex_);
  reported_.push_back({std::move(operation), std::move(report)});
  Wake();
}

absl::Status Worker::RecordReports(absl::Time deadline) {
  std::vector<Attempted> attempts;
  {
    const absl::MutexLock lock(mutex_);
    attempts.swap(reported_);
  }
  std::ranges::stable_sort(attempts, {}, UserOf);
  return attempts.empty() ? absl::OkStatus() : RecordOrSplit(attempts, deadline);
}

// Fails only if the database is away. What could not be recorded is kept for the next run.
absl::Status Worker::RecordOrSplit(std::span<Attempted> attempts, absl::Time deadline) {
  absl::Status status =
      pool_.Use(deadline, [&](Session& session) { return Record(session, attempts).status(); });
  if (status.ok()) {
    unrecorded_ -= attempts.size();
    on_commit_();
    return status;
  }
  if (absl::IsUnavailable(status)) {
    Keep(attempts);
    return status;
  }
  // Locks are a user's own, so a wait is narrowed down to its user, and a fault to its report.
  size_t middle = attempts.size() / 2;
  if (absl::IsAborted(status)) {
    const auto same_user =
        std::ranges::equal_range(attempts, std::string(UserOf(attempts[middle])), {}, UserOf);
    middle = (same_user.begin() == attempts.begin() ? same_user.end() : same_user.begin()) -
             attempts.begin();
  }
  if (middle > 0 && middle < attempts.size()) {
    absl::Status result = RecordOrSplit(attempts.first(middle), deadline);
    result.Update(RecordOrSplit(attempts.subspan(middle), deadline));
    return result;
  }
  // These back off, which frees their room. The next attempt learns the same outcome.
  LogIfFailed("record an outcome", status);
  for (Attempted& attempt : attempts) {
    if (std::holds_alternative<Outcome>(attempt.report))
      attempt.report = Unknown{"the processor's answer could not be recorded"};
  }
  Keep(attempts);
  return absl::OkStatus();
}

void Worker::Keep(std::span<Attempted> attempts) {
  const absl::MutexLock lock(mutex_);
  std::ranges::move(attempts, std::back_inserter(reported_));
}

}  // namespace oncepay
