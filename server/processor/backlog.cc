#include "processor/backlog.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "processor/operations.h"
#include "processor/processor_sql.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

absl::Status BeingSent() {
  return absl::FailedPreconditionError(
      "a replica is sending this operation now; try again when its attempt has ended");
}

absl::StatusOr<Operation> FindIdle(Pool& pool, const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(std::vector<OwedWork> found, ListOwedWork(pool, absl::ZeroDuration(), id));
  if (id.empty() || found.empty())
    return absl::NotFoundError("no work is owed under that id; see `oncepayd operations list`");
  if (found.front().being_sent) return BeingSent();
  return std::move(found.front().operation);
}

}  // namespace

absl::StatusOr<std::vector<OwedWork>> ListOwedWork(Pool& pool, absl::Duration older_than,
                                                   const std::string& id) {
  std::vector<OwedWork> works;
  bool all_known = true;
  ABSL_RETURN_IF_ERROR(pool.Run(
      processor_sql::kList,
      Params().Set("id", id).Set("older_than", older_than).Set("count", kMostListedOperations),
      [&](const Row& row) {
        std::optional<Operation> operation = ReadOperation(row);
        all_known &= operation.has_value();
        if (!operation) return;
        operation->payment.set_id(row.Text("payment_id"));
        works.push_back({*std::move(operation), row.String("processor"), row.Time("created_at"),
                         row.Time("due_at"), row.String("last_error"), row.Bool("being_sent")});
      }));
  if (!all_known)
    return absl::FailedPreconditionError("a later release has written owed work; use its oncepayd");
  return works;
}

absl::Status RetryNow(Pool& pool, const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const Operation operation, FindIdle(pool, id));
  return pool.Run(processor_sql::kRetry, Params()
                                             .Set("user_id", operation.user)
                                             .Set("resource_id", operation.resource_id)
                                             .Set("lease", operation.lease));
}

absl::Status Resolve(Pool& pool, const std::string& id, Outcome outcome) {
  ABSL_ASSIGN_OR_RETURN(Operation operation, FindIdle(pool, id));
  if (!CanEndAs(operation.kind, outcome.state))
    return absl::InvalidArgumentError(
        absl::StrCat("a ", NameOf(operation.kind), " cannot end that way"));
  if (outcome.captured_amount > operation.amount)
    return absl::InvalidArgumentError(
        absl::StrCat("--captured-amount must be at most ", operation.amount));
  if (outcome.captured_amount == 0) outcome.captured_amount = operation.amount;
  if (outcome.processor_reference.empty()) outcome.processor_reference = operation.reference;
  const Attempted attempt{std::move(operation), std::move(outcome)};
  ABSL_ASSIGN_OR_RETURN(const size_t counted,
                        pool.Use([&](Session& session) { return Record(session, {&attempt, 1}); }));
  return counted == 1 ? absl::OkStatus() : BeingSent();
}

BacklogMonitor::BacklogMonitor(Pool& pool)
    : thread_(absl::Seconds(2), [this, &pool] { LogIfFailed("check owed work", Check(pool)); }) {}

absl::Status BacklogMonitor::Check(Pool& pool) {
  constexpr absl::Duration kTooLong = absl::Minutes(10);
  absl::Duration age;
  ABSL_RETURN_IF_ERROR(pool.Run(processor_sql::kOldest, {}, [&](const Row& row) {
    age = row.Time("now") - row.Time("oldest");
  }));
  metrics::SetOldestOwedWork(age);
  if (age > kTooLong && absl::Now() - warned_ > kTooLong) {
    warned_ = absl::Now();
    Log(Level::kWarning, "an outcome has been unknown for too long; see `oncepayd operations list`",
        {{"age", absl::FormatDuration(absl::Trunc(age, absl::Seconds(1)))}});
  }
  return absl::OkStatus();
}

}  // namespace oncepay
