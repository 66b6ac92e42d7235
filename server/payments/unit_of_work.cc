#include "payments/unit_of_work.h"

#include <algorithm>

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

absl::StatusOr<const OwnedStep*> UnitOfWork::Take(const std::string& user, Step step) {
  ABSL_RETURN_IF_ERROR(CheckInvariants(step));
  const auto locked = payments_.find(OwnedId(user, step.payment.id()));
  if (locked == payments_.end()) return absl::InternalError("a step's payment is not locked");
  *step.payment.mutable_update_time() = ToTimestamp(now_);
  if (step.refund) {
    if (!step.refund->has_create_time()) *step.refund->mutable_create_time() = ToTimestamp(now_);
    *step.refund->mutable_update_time() = ToTimestamp(now_);
  }
  const OwnedStep& taken = steps_.emplace_back(user, std::move(step));
  locked->second = {taken.step.payment, &taken};
  return &taken;
}

absl::Status UnitOfWork::Write(Session& session) const {
  Steps last_of_each_payment;
  for (const auto& [id, locked] : payments_) {
    if (locked.last_step != nullptr) last_of_each_payment.push_back(locked.last_step);
  }
  Steps all;
  Steps with_refunds;
  Steps owing;
  for (const OwnedStep& owned : steps_) {
    all.push_back(&owned);
    if (owned.step.refund) with_refunds.push_back(&owned);
    if (owned.step.owed) owing.push_back(&owned);
  }
  if (all.empty()) return absl::OkStatus();
  Params params;
  SetChangedPayments(last_of_each_payment, params);
  SetChangedRefunds(with_refunds, params);
  SetOwedWork(owing, params);
  SetEvents(all, params);
  return session.Run(payments_sql::kWriteSteps, params);
}

}  // namespace oncepay
