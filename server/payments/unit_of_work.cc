#include "payments/unit_of_work.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "payments/payments_sql.h"

namespace oncepay {

absl::StatusOr<UnitOfWork> UnitOfWork::Lock(Session& session, std::vector<OwnedId> payments) {
  std::ranges::sort(payments);
  UnitOfWork work;
  ABSL_RETURN_IF_ERROR(session.Run(
      session.IsCitus() ? payments_sql::kLockPaymentsOnCitus : payments_sql::kLockPayments,
      Wanted(payments), [&](const Row& row) {
        // The last row's time is after every lock, and so after each payment's last change.
        work.now_ = row.Time("locked_at");
        work.payments_[OwnedId(row.Text("user_id"), row.Text("id"))] = {ReadPayment(row)};
      }));
  return work;
}

const pb::Payment* UnitOfWork::Find(const OwnedId& payment) const {
  const auto found = payments_.find(payment);
  return found == payments_.end() ? nullptr : &found->second.payment;
}

absl::StatusOr<const OwnedTransition*> UnitOfWork::Take(const std::string& user,
                                                        Transition transition) {
  ABSL_RETURN_IF_ERROR(CheckInvariants(transition));
  const auto locked = payments_.find(OwnedId(user, transition.payment.id()));
  if (locked == payments_.end()) return absl::InternalError("a transition's payment is not locked");
  transition.Stamp(now_);
  const OwnedTransition& taken = transitions_.emplace_back(user, std::move(transition));
  Locked& held = locked->second;
  held.newly_disputed +=
      taken.transition.payment.disputed_amount() - held.payment.disputed_amount();
  held.payment = taken.transition.payment;
  held.last_transition = &taken;
  return &taken;
}

absl::Status UnitOfWork::WriteChargebackMovements(Session& session) const {
  for (const auto& [id, locked] : payments_) {
    if (locked.newly_disputed == 0) continue;
    ABSL_RETURN_IF_ERROR(session.Run(payments_sql::kWriteChargebackMovement,
                                     Params()
                                         .Set("moved_at", now_)
                                         .Set("amount", locked.newly_disputed)
                                         .Set("user_id", id.first)
                                         .Set("payment_id", id.second)
                                         .Set("currency", locked.payment.currency())));
  }
  return absl::OkStatus();
}

absl::Status UnitOfWork::Write(Session& session) const {
  Transitions last_of_each_payment;
  for (const auto& [id, locked] : payments_) {
    if (locked.last_transition != nullptr) last_of_each_payment.push_back(locked.last_transition);
  }
  if (transitions_.empty()) return absl::OkStatus();
  Transitions with_events;
  Transitions owing;
  for (const OwnedTransition& owned : transitions_) {
    if (!owned.transition.event_type.empty()) with_events.push_back(&owned);
    if (owned.transition.owed) owing.push_back(&owned);
  }
  Transitions last_of_each_refund;
  Transitions last_of_each_dispute;
  absl::flat_hash_set<std::string_view> written;
  for (const OwnedTransition& owned : std::views::reverse(transitions_)) {
    if (owned.related_payment && written.insert(owned.transition.resource_id()).second)
      (owned.transition.refund ? last_of_each_refund : last_of_each_dispute).push_back(&owned);
  }
  if (!last_of_each_dispute.empty()) {
    Params disputes;
    SetChangedDisputes(last_of_each_dispute, disputes);
    ABSL_RETURN_IF_ERROR(session.Run(payments_sql::kWriteDisputes, disputes));
    ABSL_RETURN_IF_ERROR(WriteChargebackMovements(session));
  }
  Params params;
  SetChangedPayments(last_of_each_payment, params);
  SetChangedRefunds(last_of_each_refund, params);
  SetOwedWork(owing, params);
  SetEvents(with_events, params);
  return session.Run(payments_sql::kWriteSteps, params);
}

}  // namespace oncepay
