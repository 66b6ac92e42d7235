#include "processing/backlog.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "audit/audit.h"
#include "base/errors.h"
#include "oncepay/currency.h"
#include "processing/processing_sql.h"
#include "processing/sweeps.h"

namespace oncepay {
namespace {

absl::Status BeingSent() {
  return CallerError(absl::StatusCode::kFailedPrecondition, "OPERATION_BEING_SENT",
                     "a replica is sending this operation now; try again when that has ended");
}

absl::StatusOr<OwedOperation> FindIdle(Session& session, const Processing& processing,
                                       const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(std::vector<OwedOperation> found,
                        ListOwedOperations(session, processing, absl::ZeroDuration(), id));
  if (id.empty() || found.empty())
    return CallerError(absl::StatusCode::kNotFound, "OPERATION_NOT_FOUND",
                       "no operation is owed under that id; see `oncepayd operations list`");
  if (found.size() > 1)
    return CallerError(
        absl::StatusCode::kInvalidArgument, "OPERATION_AMBIGUOUS",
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
    return CallerError(absl::StatusCode::kInvalidArgument, "OUTCOME_UNFIT", absl::StrCat(parts...));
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

absl::Status AuditOperation(Session& session, const Actor& actor, std::string_view action,
                            const OwedOperation& owed) {
  return Audit(session, {{actor, action, owed.operation.id, owed.place.payment.first,
                          owed.place.payment.second}});
}

}  // namespace

absl::StatusOr<std::vector<OwedOperation>> ListOwedOperations(Session& session,
                                                              const Processing& processing,
                                                              absl::Duration older_than,
                                                              const std::string& id) {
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
}

absl::StatusOr<OwedOperation> RetryNow(Session& session, const Processing& processing,
                                       const std::string& id, const Actor& actor) {
  ABSL_ASSIGN_OR_RETURN(OwedOperation owed, FindIdle(session, processing, id));
  ABSL_RETURN_IF_ERROR(session.Run(
      processing_sql::kEndBackoff,
      Params().Set("user_id", owed.place.payment.first).Set("subject", owed.place.resource_id)));
  ABSL_RETURN_IF_ERROR(AuditOperation(session, actor, "operation.retry", owed));
  return owed;
}

absl::StatusOr<OwedOperation> Resolve(Session& session, const Processing& processing,
                                      const std::string& id, Resolution resolution,
                                      const Actor& actor) {
  ABSL_ASSIGN_OR_RETURN(OwedOperation owed, FindIdle(session, processing, id));
  Outcome& outcome = resolution.outcome;
  if (outcome.processor_reference.empty() && !owed.operation.is_accepted)
    outcome.processor_reference = owed.operation.reference;
  ABSL_RETURN_IF_ERROR(CheckOutcome(owed, outcome, resolution.partial_is_confirmed));
  if (outcome.captured_amount == 0) outcome.captured_amount = owed.operation.amount;
  ABSL_ASSIGN_OR_RETURN(Observations observations,
                        Observations::LockToAnswer(session, processing, {owed.place}));
  const std::optional<LockedOperation> now = observations.OperationAt(owed.place);
  if (!now || now->id != owed.operation.id || now->is_being_sent) return BeingSent();
  observations.SetActor(actor.id);
  ABSL_RETURN_IF_ERROR(observations.Answer(owed.place, outcome));
  ABSL_RETURN_IF_ERROR(observations.Write(session));
  ABSL_RETURN_IF_ERROR(AuditOperation(session, actor, "operation.resolve", owed));
  return owed;
}

}  // namespace oncepay
