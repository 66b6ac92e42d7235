
#include "processing/backlog.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "events/sequencer.h"
#include "oncepay/currency.h"
#include "payments/queries.h"
#include "processing/processing_sql.h"
#include "processing/sweeps.h"

namespace oncepay {
namespace {

absl::Status BeingSent() {
  return absl::FailedPreconditionError(
      "a replica is sending this operation now; try again when that has ended");
}

absl::StatusOr<OwedOperation> FindIdle(Pool& pool, const Processing& processing,
                                       const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(std::vector<OwedOperation> found,
                        ListOwedOperations(pool, processing, absl::ZeroDuration(), id));
  if (id.empty() || found.empty())
    return absl::NotFoundError(
        "no operation is owed under that id; see `oncepayd operations list`");
  if (found.size() > 1)
    return absl::InvalidArgumentError(
        "several attempts of that payment owe an operation; name one by its id in `oncepayd "
        "operations list`");
  if (found.front().is_being_sent) return BeingSent();
  return std::move(found.front());
}

absl::Status CheckOutcome(const OwedOperation& owed, const Outcome& outcome,
                          bool partial_is_confirmed) {
  using State = Outcome::State;
  const Operation& operation = owed.operation;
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
  const std::string& currency = owed.currency;
  const std::string reading = absl::StrCat("--captured-amount is in minor units, so ", captured,
                                           " is ", FormatMoney(captured, currency), ", of ",
                                           FormatMoney(operation.amount, currency));
  if (captured > operation.amount) return refuse(reading, "; it cannot be more");
  if (captured < operation.amount && !partial_is_confirmed)
    return refuse(reading, "; if only that much was taken, add --confirm-partial");
  return absl::OkStatus();
}

absl::StatusOr<std::string> Describe(Session& session, const OwedOperation& owed) {
  const Operation& operation = owed.operation;
  const std::string& currency = owed.currency;
  if (!operation.IsOfAttempt()) {
    ABSL_ASSIGN_OR_RETURN(const pb::Refund refund,
                          GetRefund(session, owed.place.payment.first, operation.resource_id));
    return absl::StrCat(refund.id(), " of ", FormatMoney(refund.amount(), currency), " is now ",
                        NameOf(refund.status()), ".");
  }
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment,
                        GetPayment(session, owed.place.payment.first, owed.place.payment.second));
  return absl::StrCat(payment.id(), " of ", FormatMoney(payment.amount(), currency), " is now ",
                      NameOf(payment.status()), ", with ",
                      FormatMoney(payment.captured_amount(), currency), " captured.");
}

}  // namespace

absl::StatusOr<std::vector<OwedOperation>> ListOwedOperations(Pool& pool,
                                                              const Processing& processing,
                                                              absl::Duration older_than,
                                                              const std::string& id) {
  return pool.Insist([&](Session& session) {
    return session.Query(
        processing_sql::kListOwed,
        NamingAccounts("unread", processing.accounts, std::not_fn(&AccountTerms::can_read))
            .Set("id", id)
            .Set("older_than", older_than)
            .Set("count", kMostListedOperations),
        [](const Row& row) {
          return OwedOperation{
              ReadOperation(row, absl::Now()),
              {{row.String("user_id"), row.String("payment_id")}, row.String("subject")},
              row.String("currency"),

              row.Time("created_at"),
              row.TimeOrNull("due_at"),
              row.String("last_error"),
              row.Bool("being_sent")};
        });
  });
}

absl::Status RetryNow(Pool& pool, const Processing& processing, const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const OwedOperation owed, FindIdle(pool, processing, id));
  return pool.Run(
      processing_sql::kEndBackoff,
      Params().Set("user_id", owed.place.payment.first).Set("subject", owed.place.resource_id));
}

absl::StatusOr<std::string> Resolve(Pool& pool, const Processing& processing, const std::string& id,
                                    Outcome outcome, bool partial_is_confirmed) {
  ABSL_ASSIGN_OR_RETURN(const OwedOperation owed, FindIdle(pool, processing, id));
  if (outcome.processor_reference.empty() && !owed.operation.is_accepted)
    outcome.processor_reference = owed.operation.reference;
  ABSL_RETURN_IF_ERROR(CheckOutcome(owed, outcome, partial_is_confirmed));
  if (outcome.captured_amount == 0) outcome.captured_amount = owed.operation.amount;
  ABSL_RETURN_IF_ERROR(pool.Insist([&](Session& session) {
    return session.Transact([&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(Observations observations,
                            Observations::LockToAnswer(session, processing, {owed.place}));
      const std::optional<LockedOperation> now = observations.OperationAt(owed.place);
      if (!now || now->id != owed.operation.id || now->is_being_sent) return BeingSent();
      ABSL_RETURN_IF_ERROR(observations.Answer(owed.place, outcome));
      return observations.Write(session);
    });
  }));
  // No replica may be running to do it.
  pool.Use([&](Session& session) { return NumberEvents(session, {owed.place.payment.first}); })
      .IgnoreError();
  return pool.Insist([&](Session& session) { return Describe(session, owed); });
}

}  // namespace oncepay
