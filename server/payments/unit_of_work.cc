#include "payments/unit_of_work.h"

#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "domain/attempt.h"
#include "payments/payments_sql.h"

namespace oncepay {
namespace {

// Runs `statement` for the transitions that `applies` to, if there are any.
absl::Status WriteSome(Session& session, std::string_view statement, Transitions transitions,
                       absl::FunctionRef<bool(const OwnedTransition&)> applies,
                       absl::FunctionRef<void(const Transitions&, Params&)> add_columns) {
  std::erase_if(transitions, [&](const OwnedTransition* owned) { return !applies(*owned); });
  if (transitions.empty()) return absl::OkStatus();
  Params params = Naming(transitions);
  add_columns(transitions, params);
  return session.Run(statement, params);
}

// See {{jobs/is_leased}}.
const Column kKindOfJob("kind", [](const auto&) { return kOperationJob; });

// A create has this among its fields.
const Column kPaymentId("id", [](const OwnedTransition* owned) {
  return owned->transition.payment.id();
});

// The ids of those that may have an operation.
void AddOpenAttempts(const std::string& user, const pb::Payment& payment,
                     std::vector<OwnedId>& open) {
  for (int index = 0; index < payment.attempts_size(); ++index) {
    const pb::AttemptStatus status = payment.attempts(index).status();
    if (status == pb::ATTEMPT_STATUS_ABANDONED ||
        (HasOperation(payment) && status <= pb::ATTEMPT_STATUS_CHOSEN))
      open.emplace_back(user, AttemptId(payment, index));
  }
}

}  // namespace

absl::StatusOr<UnitOfWork> UnitOfWork::Lock(Session& session, std::vector<OwnedId> payments,
                                            std::vector<OwnedId> refunds) {
  UnitOfWork work;
  if (payments.empty()) return work;
  std::ranges::sort(payments);
  std::vector<OwnedId> open = std::move(refunds);
  ABSL_RETURN_IF_ERROR(session.Run(
      session.IsCitus() ? payments_sql::kLockPaymentsOnCitus : payments_sql::kLockPayments,
      Wanted(payments), [&](const Row& row) {
        // The last row's time is after every lock, and so after each payment's last change.
        work.now_ = row.Time("locked_at");
        const OwnedId id(row.Text("user_id"), row.Text("id"));
        work.payments_[id] = {ReadPayment(row)};
        AddOpenAttempts(id.first, work.payments_[id].payment, open);
      }));
  if (open.empty()) return work;
  const absl::Time asked = absl::Now();
  ABSL_RETURN_IF_ERROR(session.Run(
      payments_sql::kLockOperations, Wanted(open).SetTable("wanted", open, kKindOfJob),
      [&](const Row& row) {
        const int64_t lease = row.IntOrNull("lease").value_or(0);
        work.operations_[OwnedId(row.Text("user_id"), row.Text("subject"))] = {
            ReadOperation(row, asked), lease, lease != 0 && row.Time("due_at") > row.Time("now")};
      }));
  return work;
}

const pb::Payment* UnitOfWork::Find(const OwnedId& payment) const {
  const auto found = payments_.find(payment);
  return found == payments_.end() ? nullptr : &found->second.payment;
}

std::optional<LockedOperation> UnitOfWork::OperationOf(const OwnedId& attempt_or_refund) const {
  const auto found = operations_.find(attempt_or_refund);
  return found == operations_.end() ? std::nullopt : std::optional(found->second);
}

Operations UnitOfWork::OperationsOf(const OwnedId& payment) const {
  Operations all;
  const pb::Payment& found = payments_.at(payment).payment;
  for (int index = 0; index < found.attempts_size(); ++index) {
    const OwnedId attempt(payment.first, AttemptId(found, index));
    if (const auto open = operations_.find(attempt); open != operations_.end())
      all[attempt.second] = open->second;
  }
  return all;
}

absl::StatusOr<const OwnedTransition*> UnitOfWork::Take(const std::string& user,
                                                        std::string_view actor,
                                                        Transition transition) {
  ABSL_RETURN_IF_ERROR(CheckInvariants(transition));
  const auto locked = payments_.find(OwnedId(user, transition.payment.id()));
  if (locked == payments_.end()) return absl::InternalError("a transition's payment is not locked");
  transition.Stamp(now_);
  for (const auto& [id, operation] : transition.operations) {
    const OwnedId subject(user, id);
    changed_operations_[subject] = transition.payment.id();
    if (operation) {
      static_cast<Operation&>(operations_[subject]) = *operation;
    } else {
      operations_.erase(subject);
    }
  }
  const OwnedTransition& taken = transitions_.emplace_back(user, actor, std::move(transition));
  Locked& held = locked->second;
  held.newly_disputed +=
      taken.transition.payment.disputed_amount() - held.payment.disputed_amount();
  held.newly_lost += NeverArrived(taken.transition.payment) - NeverArrived(held.payment);
  held.payment = taken.transition.payment;
  held.last_transition = &taken;
  return &taken;
}

absl::Status UnitOfWork::Write(Session& session, JobRunner& jobs) const {
  if (transitions_.empty()) return absl::OkStatus();
  // The last of each payment, refund and dispute.
  Transitions lasts;
  absl::flat_hash_set<std::string_view> seen;
  for (const OwnedTransition& owned : std::views::reverse(transitions_)) {
    if (seen.insert(owned.transition.resource_id()).second) lasts.push_back(&owned);
  }
  const auto add_fields = [](const Transitions& some, Params& params) {
    AddFields(some, /*of_payment=*/false, Fields::kAll, params);
  };
  ABSL_RETURN_IF_ERROR(WritePayments(session));
  ABSL_RETURN_IF_ERROR(WriteSome(
      session, payments_sql::kWriteRefunds, lasts,
      [](const OwnedTransition& owned) { return owned.transition.refund.has_value(); },
      add_fields));
  ABSL_RETURN_IF_ERROR(WriteSome(
      session, payments_sql::kWriteDisputes, lasts,
      [](const OwnedTransition& owned) { return owned.transition.dispute.has_value(); },
      add_fields));
  ABSL_RETURN_IF_ERROR(WriteAttempts(session, lasts));
  ABSL_RETURN_IF_ERROR(WriteOperations(session, jobs));
  return WriteEvents(session);
}

absl::Status UnitOfWork::WritePayments(Session& session) const {
  Transitions changed;
  for (const auto& [id, locked] : payments_) {
    if (locked.last_transition != nullptr) changed.push_back(locked.last_transition);
    for (const bool is_failed_capture : {false, true}) {
      const int64_t amount = is_failed_capture ? locked.newly_lost : locked.newly_disputed;
      if (amount == 0) continue;
      // A payment's movements differ in their times.
      ABSL_RETURN_IF_ERROR(
          session.Run(payments_sql::kWriteChargebackMovement,
                      Params()
                          .Set("moved_at", now_ + absl::Microseconds(is_failed_capture ? 1 : 0))
                          .Set("amount", amount)
                          .Set("is_failed_capture", is_failed_capture)
                          .Set("user_id", id.first)
                          .Set("payment_id", id.second)
                          .Set("currency", locked.payment.currency())));
    }
  }
  Params params = Naming(changed);
  params.SetTable("changes", changed, kPaymentId);
  AddFields(changed, /*of_payment=*/true, Fields::kChanging, params);
  return session.Run(payments_sql::kWritePayments, params);
}

absl::Status UnitOfWork::WriteAttempts(Session& session, const Transitions& lasts) const {
  struct Listed {
    std::optional<absl::Time> due_at;
    bool has_fallback;
    bool was_chosen;
    std::string_view user;
    std::string id;
    std::string_view payment_id;
    std::string_view account;
    std::string_view reference;
    std::string_view status;
  };
  std::vector<Listed> listed;
  for (const OwnedTransition* owned : lasts) {
    const Transition& transition = owned->transition;
    const pb::Payment& payment = transition.payment;
    if (!ListsAttempts(payment) || transition.refund || transition.dispute) continue;
    for (int index = 0; index < payment.attempts_size(); ++index) {
      const pb::Attempt& attempt = payment.attempts(index);
      const bool is_timed = transition.route_in && index == CurrentIndex(payment);
      // Otherwise the payment's own row has it.
      const std::string_view reference =
          payment.authorizes_first() ? std::string_view(attempt.processor_reference()) : "";
      listed.push_back({is_timed ? std::optional(now_ + *transition.route_in) : std::nullopt,
                        !payment.fallbacks().empty(), attempt.status() == pb::ATTEMPT_STATUS_CHOSEN,
                        owned->user, AttemptId(payment, index), payment.id(), attempt.account(),
                        reference, NameOf(StatusAlone(payment, index))});
    }
  }
  if (listed.empty()) return absl::OkStatus();
  return session.Run(
      payments_sql::kWriteAttempts,
      Params().SetTable(
          "listed", listed, Column("due_at", &Listed::due_at),
          Column("has_fallback", &Listed::has_fallback), Column("was_chosen", &Listed::was_chosen),
          Column("user_id", &Listed::user), Column("id", &Listed::id),
          Column("payment_id", &Listed::payment_id), Column("account", &Listed::account),
          Column("processor_reference", &Listed::reference), Column("status", &Listed::status)));
}

absl::Status UnitOfWork::WriteOperations(Session& session, JobRunner& jobs) const {
  std::vector<OwedJob> ended;
  std::vector<OwedJob> accepted;
  std::vector<OwedJob> owed;
  for (const auto& [subject, payment_id] : changed_operations_) {
    const auto found = operations_.find(subject);
    if (found == operations_.end()) {
      ended.push_back({subject.first, subject.second, nullptr});
    } else {
      const LockedOperation& open = found->second;
      (open.is_accepted ? accepted : owed)
          .push_back({subject.first, subject.second, &open, open.lease != 0});
    }
  }
  const auto naming = [](const std::vector<OwedJob>& rows) {
    return Params().SetTable("changes", rows,
                             Column("user_id", [](const OwedJob& row) { return row.user; }),
                             Column("subject", [](const OwedJob& row) { return row.subject; }));
  };
  if (!ended.empty()) {
    ABSL_RETURN_IF_ERROR(session.Run(payments_sql::kEndOperations,
                                     naming(ended).SetTable("changes", ended, kKindOfJob)));
  }
  if (!accepted.empty()) {
    ABSL_RETURN_IF_ERROR(session.Run(
        payments_sql::kAcceptOperations,
        naming(accepted).SetTable(
            "changes", accepted, kKindOfJob,
            Column("action", [](const OwedJob& row) { return NameOf(row.operation->kind); }),
            Column("receipt", [](const OwedJob& row) { return row.operation->reference; }))));
  }
  if (owed.empty()) return absl::OkStatus();
  auto reservation = std::make_unique<Reservation>(jobs, kOperationJob);
  Params params = naming(owed);
  params.Set("now", now_)
      .SetTable("changes", owed,
                Column("account", [](const OwedJob& row) { return row.operation->account; }),
                Column("id", [&](const OwedJob& row) {
                  return changed_operations_.at({row.user, row.subject});
                }));
  AddOperations(owed, Priority::kAwaited, *reservation, params);
  session.AfterCommit(
      [leased = std::move(reservation)] { leased->Committed([](const Job&) { return true; }); });
  return session.Run(payments_sql::kOweOperations, params);
}

absl::Status UnitOfWork::WriteEvents(Session& session) const {
  Transitions all;
  for (const OwnedTransition& owned : transitions_) all.push_back(&owned);
  return WriteSome(
      session, payments_sql::kWriteEvents, all,
      [](const OwnedTransition& owned) { return !owned.transition.event_type.empty(); },
      [](const Transitions& some, Params& params) {
        AddEvents(some, params);
        params.SetTable("changes", some, kPaymentId,
                        Column("related_payment", [](const OwnedTransition* owned) {
                          const std::optional<std::string>& payment = owned->related_payment;
                          return payment ? std::optional(Bytes{*payment}) : std::nullopt;
                        }));
      });
}

}  // namespace oncepay
