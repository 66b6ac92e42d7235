#include "processor/backlog.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "events/sequencer.h"
#include "oncepay/currency.h"
#include "payments/queries.h"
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

absl::Status CheckOutcome(const Operation& operation, const Outcome& outcome,
                          bool partial_is_confirmed) {
  using State = Outcome::State;
  const auto refuse = [](const auto&... parts) {
    return absl::InvalidArgumentError(absl::StrCat(parts...));
  };
  if (!CanEndAs(operation.kind, outcome.state))
    return refuse("a ", NameOf(operation.kind), " cannot end that way");
  const bool is_charged = outcome.state == State::kSucceeded || outcome.state == State::kAuthorized;
  if (operation.kind == OperationKind::kCharge && is_charged && outcome.processor_reference.empty())
    return refuse("give --processor-reference: without it, this can never be captured or refunded");
  const int64_t captured = outcome.captured_amount;
  if (captured == 0) return absl::OkStatus();
  if (outcome.state != State::kSucceeded || operation.kind == OperationKind::kRefund)
    return refuse("--captured-amount is only for a payment that has succeeded");
  const std::string& currency = operation.payment.currency();
  const std::string reading = absl::StrCat("--captured-amount is in minor units, so ", captured,
                                           " is ", FormatMoney(captured, currency), ", of ",
                                           FormatMoney(operation.amount, currency));
  if (captured > operation.amount) return refuse(reading, "; it cannot be more");
  if (captured < operation.amount && !partial_is_confirmed)
    return refuse(reading, "; if only that much was taken, add --confirm-partial");
  return absl::OkStatus();
}

absl::StatusOr<std::string> Describe(Session& session, const Operation& operation) {
  const std::string& currency = operation.payment.currency();
  if (operation.kind == OperationKind::kRefund) {
    ABSL_ASSIGN_OR_RETURN(const pb::Refund refund,
                          GetRefund(session, operation.user, operation.resource_id));
    return absl::StrCat(refund.id(), " of ", FormatMoney(refund.amount(), currency), " is now ",
                        NameOf(refund.status()), ".");
  }
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment,
                        GetPayment(session, operation.user, operation.resource_id));
  return absl::StrCat(payment.id(), " of ", FormatMoney(payment.amount(), currency), " is now ",
                      NameOf(payment.status()), ", with ",
                      FormatMoney(payment.captured_amount(), currency), " captured.");
}

}  // namespace

absl::StatusOr<std::vector<OwedWork>> ListOwedWork(Pool& pool, absl::Duration older_than,
                                                   const std::string& id) {
  std::vector<OwedWork> works;
  ABSL_RETURN_IF_ERROR(pool.Run(
      processor_sql::kList,
      Params().Set("id", id).Set("older_than", older_than).Set("count", kMostListedOperations),
      [&](const Row& row) {
        Operation operation = ReadOperation(row, absl::Now());
        operation.payment.set_id(row.Text("payment_id"));
        operation.payment.set_currency(row.Text("currency"));
        works.push_back({std::move(operation), row.String("account"), row.Time("created_at"),
                         row.Time("due_at"), row.String("last_error"), row.Bool("being_sent")});
      }));
  return works;
}

absl::Status RetryNow(Pool& pool, const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const Operation operation, FindIdle(pool, id));
  return pool.Run(processor_sql::kRetry, Params()
                                             .Set("user_id", operation.user)
                                             .Set("resource_id", operation.resource_id)
                                             .Set("lease", operation.lease));
}

absl::StatusOr<std::string> Resolve(Pool& pool, const std::string& id, Outcome outcome,
                                    bool partial_is_confirmed) {
  ABSL_ASSIGN_OR_RETURN(Operation operation, FindIdle(pool, id));
  if (outcome.processor_reference.empty()) outcome.processor_reference = operation.reference;
  ABSL_RETURN_IF_ERROR(CheckOutcome(operation, outcome, partial_is_confirmed));
  if (outcome.captured_amount == 0) outcome.captured_amount = operation.amount;
  const Attempted attempt{std::move(operation), std::move(outcome)};
  ABSL_ASSIGN_OR_RETURN(const size_t counted, pool.Insist([&](Session& session) {
    return Record(session, {&attempt, 1});
  }));
  if (counted != 1) return BeingSent();
  // No replica may be running to do it.
  pool.Use([&](Session& session) { return NumberEvents(session, {attempt.operation.user}); })
      .IgnoreError();
  return pool.Insist([&](Session& session) { return Describe(session, attempt.operation); });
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
  return pool.Run(processor_sql::kCountTroubles, {}, [](const Row& row) {
    metrics::SetOpenDiscrepancies(row.Int("discrepancies"));
    metrics::SetUnreadablePayments(row.Int("unreadable"));
  });
}

}  // namespace oncepay
