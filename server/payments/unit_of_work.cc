#include "payments/unit_of_work.h"

#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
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

// A create has these among its fields.
void AddPaymentIds(const Transitions& transitions, Params& params) {
  params.SetTable(
      "changes", transitions,
      Column("id", [](const OwnedTransition* owned) { return owned->transition.payment.id(); }),
      Column("processor",
             [](const OwnedTransition* owned) { return owned->transition.payment.processor(); }));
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
        if (HasOperation(work.payments_[id].payment)) open.push_back(id);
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

std::optional<LockedOperation> UnitOfWork::OperationOf(const OwnedId& payment_or_refund) const {
  const auto found = operations_.find(payment_or_refund);
  return found == operations_.end() ? std::nullopt : std::optional(found->second);
}

absl::StatusOr<const OwnedTransition*> UnitOfWork::Take(const std::string& user,
                                                        Transition transition) {
  ABSL_RETURN_IF_ERROR(CheckInvariants(transition));
  const auto locked = payments_.find(OwnedId(user, transition.payment.id()));
  if (locked == payments_.end()) return absl::InternalError("a transition's payment is not locked");
  transition.Stamp(now_);
  const OwnedId subject(user, transition.resource_id());
  operations_.erase(subject);
  if (transition.operation) operations_[subject] = {*transition.operation};
  const OwnedTransition& taken = transitions_.emplace_back(user, std::move(transition));
  Locked& held = locked->second;
  held.newly_disputed +=
      taken.transition.payment.disputed_amount() - held.payment.disputed_amount();
  held.payment = taken.transition.payment;
  held.last_transition = &taken;
  return &taken;
}

absl::Status UnitOfWork::Write(Session& session, Reservation* reservation) const {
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
  ABSL_RETURN_IF_ERROR(WriteOperations(session, lasts, reservation));
  return WriteEvents(session);
}

absl::Status UnitOfWork::WritePayments(Session& session) const {
  Transitions changed;
  for (const auto& [id, locked] : payments_) {
    if (locked.last_transition != nullptr) changed.push_back(locked.last_transition);
    if (locked.newly_disputed == 0) continue;
    ABSL_RETURN_IF_ERROR(session.Run(payments_sql::kWriteChargebackMovement,
                                     Params()
                                         .Set("moved_at", now_)
                                         .Set("amount", locked.newly_disputed)
                                         .Set("user_id", id.first)
                                         .Set("payment_id", id.second)
                                         .Set("currency", locked.payment.currency())));
  }
  Params params = Naming(changed);
  params.SetTable("changes", changed, Column("id", [](const OwnedTransition* owned) {
                    return owned->transition.payment.id();
                  }));
  AddFields(changed, /*of_payment=*/true, Fields::kChanging, params);
  return session.Run(payments_sql::kWritePayments, params);
}

absl::Status UnitOfWork::WriteOperations(Session& session, const Transitions& lasts,
                                         Reservation* reservation) const {
  ABSL_RETURN_IF_ERROR(WriteSome(
      session, payments_sql::kEndOperations, lasts,
      [](const OwnedTransition& owned) {
        return !owned.transition.operation && !owned.transition.dispute;
      },
      [](const Transitions& some, Params& params) {
        params.SetTable("changes", some, kKindOfJob);
      }));
  ABSL_RETURN_IF_ERROR(WriteSome(
      session, payments_sql::kAcceptOperations, lasts,
      [](const OwnedTransition& owned) {
        return owned.transition.operation && !owned.OwesOperation();
      },
      [](const Transitions& some, Params& params) {
        params.SetTable("changes", some, kKindOfJob,
                        Column("action", [](const OwnedTransition* owned) {
                          return NameOf(owned->transition.operation->kind);
                        }));
      }));
  return WriteSome(
      session, payments_sql::kOweOperations, lasts,
      [](const OwnedTransition& owned) { return owned.OwesOperation(); },
      [&](const Transitions& some, Params& params) {
        AddPaymentIds(some, params.Set("now", now_));
        AddOperations(some, Priority::kAwaited, *reservation, params);
      });
}

absl::Status UnitOfWork::WriteEvents(Session& session) const {
  Transitions all;
  for (const OwnedTransition& owned : transitions_) all.push_back(&owned);
  return WriteSome(
      session, payments_sql::kWriteEvents, all,
      [](const OwnedTransition& owned) { return !owned.transition.event_type.empty(); },
      [](const Transitions& some, Params& params) {
        AddPaymentIds(some, params);
        AddEvents(some, params);
        params.SetTable("changes", some,
                        Column("related_payment", [](const OwnedTransition* owned) {
                          const std::optional<std::string>& payment = owned->related_payment;
                          return payment ? std::optional(Bytes{*payment}) : std::nullopt;
                        }));
      });
}

}  // namespace oncepay
