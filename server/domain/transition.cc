#include "domain/transition.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "domain/attempt.h"

namespace oncepay {
namespace {

template <typename Resource>
void StampIfSet(std::optional<Resource>& resource, absl::Time now) {
  if (!resource) return;
  if (!resource->has_create_time()) *resource->mutable_create_time() = ToTimestamp(now);
  *resource->mutable_update_time() = ToTimestamp(now);
}

pb::AttemptStatus StatusOfOnlyAttempt(const pb::Payment& payment) {
  if (payment.status() == pb::PAYMENT_STATUS_FAILED) return pb::ATTEMPT_STATUS_FAILED;
  if (payment.status() == pb::PAYMENT_STATUS_CANCELED) return pb::ATTEMPT_STATUS_RELEASED;
  return HasOperation(payment) && !payment.has_capture_expire_time() ? pb::ATTEMPT_STATUS_OPEN
                                                                     : pb::ATTEMPT_STATUS_CHOSEN;
}

// Whether the attempt or the refund with that id may have this operation, or lack one.
bool Fits(const Transition& transition, std::string_view id, const std::optional<Operation>& open) {
  const pb::Payment& payment = transition.payment;
  if (const std::optional<pb::Refund>& refund = transition.refund)
    return open.has_value() ==
           (refund->status() == pb::REFUND_STATUS_PROCESSING && !refund->external());
  if (payment.authorizes_first()) {
    const pb::AttemptStatus status = payment.attempts(IndexOfAttempt(id)).status();
    if (status == pb::ATTEMPT_STATUS_OPEN) return open && open->kind == OperationKind::kCharge;
    if (status == pb::ATTEMPT_STATUS_ABANDONED)
      return !open || open->kind >= OperationKind::kCancel;
    if (status != pb::ATTEMPT_STATUS_CHOSEN) return !open;
  }
  return open.has_value() == HasOperation(payment) &&
         (!open || open->is_accepted || payment.status() == pb::PAYMENT_STATUS_PROCESSING);
}

absl::Status CheckAttempts(const Transition& transition) {
  const pb::Payment& payment = transition.payment;
  for (const auto& [id, open] : transition.operations) {
    ABSL_RETURN_IF_ERROR(Invariant(Fits(transition, id, open),
                                   "exactly what waits for the processor has an operation"));
    ABSL_RETURN_IF_ERROR(
        Invariant(!open || open->is_accepted ||
                      (!open->account.empty() && (open->amount > 0 || payment.verify_only()) &&
                       open->amount <= payment.amount()),
                  "an operation has an account, and is within the amount"));
  }
  if (!payment.authorizes_first()) return absl::OkStatus();
  const auto count = [&](pb::AttemptStatus status) {
    return std::ranges::count(payment.attempts(), status, &pb::Attempt::status);
  };
  const auto chosen = count(pb::ATTEMPT_STATUS_CHOSEN);
  const bool has_money = payment.status() == pb::PAYMENT_STATUS_AUTHORIZED ||
                         payment.status() == pb::PAYMENT_STATUS_SUCCEEDED;
  ABSL_RETURN_IF_ERROR(
      Invariant(HasOperation(payment) ? chosen <= 1 : chosen == (has_money ? 1 : 0),
                "one attempt at most is chosen, and none of a payment that has failed"));
  return Invariant(count(pb::ATTEMPT_STATUS_OPEN) == 0 || IsUndecided(payment),
                   "no attempt is open after a choice or an end");
}

}  // namespace

void ListOnlyAttempt(pb::Payment& payment) {
  if (payment.authorizes_first() || payment.processor().empty()) return;
  pb::Attempt& only =
      *(payment.attempts().empty() ? payment.add_attempts() : payment.mutable_attempts(0));
  only.set_account(payment.account());
  only.set_processor_reference(payment.processor_reference());
  only.set_status(StatusOfOnlyAttempt(payment));
  only.set_failure_code(only.status() == pb::ATTEMPT_STATUS_FAILED ? payment.failure_code() : "");
}

const std::string& Transition::resource_id() const {
  if (refund) return refund->id();
  return dispute ? dispute->id() : payment.id();
}

void Transition::Stamp(absl::Time now) {
  *payment.mutable_update_time() = ToTimestamp(now);
  if (payment.captured_amount() > 0 && !payment.has_capture_time())
    *payment.mutable_capture_time() = ToTimestamp(now);
  if (charge_timeout) *payment.mutable_charge_expire_time() = ToTimestamp(now + *charge_timeout);
  ListOnlyAttempt(payment);
  StampAttempts(payment, now);
  StampIfSet(refund, now);
  StampIfSet(dispute, now);
}

Transition Become(pb::Payment payment, pb::PaymentStatus status) {
  payment.set_status(status);
  if (payment.failure_code() != kChargeTimedOut) payment.clear_charge_expire_time();
  if (status != pb::PAYMENT_STATUS_REQUIRES_ACTION) payment.clear_next_action();
  if (status != pb::PAYMENT_STATUS_AUTHORIZED && status != pb::PAYMENT_STATUS_PROCESSING)
    payment.clear_capture_expire_time();
  if (status == pb::PAYMENT_STATUS_FAILED &&
      payment.failure_advice() == pb::FAILURE_ADVICE_UNSPECIFIED)
    payment.set_failure_advice(pb::FAILURE_ADVICE_ASK_PAYER);
  if (status != pb::PAYMENT_STATUS_PROCESSING) payment.clear_fallbacks();
  ListOnlyAttempt(payment);
  // A shop that ships on a success must not ship on this.
  if (status == pb::PAYMENT_STATUS_SUCCEEDED && payment.verify_only())
    return {"payment.verified", std::move(payment)};
  return {"payment." + absl::AsciiStrToLower(NameOf(status)), std::move(payment)};
}

absl::Status Invariant(bool holds, std::string_view rule) {
  return holds ? absl::OkStatus() : absl::InternalError(absl::StrCat("broken invariant: ", rule));
}

absl::Status CheckInvariants(const Transition& transition) {
  const pb::Payment& payment = transition.payment;
  const int64_t captured = payment.captured_amount();
  const bool is_processing = transition.refund
                                 ? transition.refund->status() == pb::REFUND_STATUS_PROCESSING
                                 : payment.status() == pb::PAYMENT_STATUS_PROCESSING;
  const bool requires_action = payment.status() == pb::PAYMENT_STATUS_REQUIRES_ACTION;
  const std::initializer_list<std::pair<bool, std::string_view>> rules = {
      {(payment.amount() > 0) != payment.verify_only() && captured >= 0 &&
           captured <= payment.amount(),
       "a capture is within the amount"},
      {(captured > 0) ==
           (payment.status() == pb::PAYMENT_STATUS_SUCCEEDED && !payment.verify_only()),
       "exactly the succeeded payments have captured money"},
      {payment.refunded_amount() >= 0 && payment.pending_refund_amount() >= 0 &&
           payment.pending_refund_amount() <= captured - payment.refunded_amount(),
       "refunds are within the capture"},
      {captured > 0 ? payment.disputed_amount() >= 0 : payment.disputed_amount() == 0,
       "only captured money is disputed"},
      {(!transition.refund || transition.refund->amount() > 0) &&
           (!transition.dispute || transition.dispute->amount() > 0),
       "a refund or a dispute has an amount"},
      {!is_processing || transition.dispute || payment.authorizes_first() ||
           transition.operations.contains(transition.resource_id()),
       "what is processing says what it waits for"},
      {requires_action == !payment.next_action().redirect_url().empty() &&
           (!requires_action || !payment.return_url().empty()),
       "exactly the payments that require action have one, and only if the payer can return"},
      {transition.event_type.empty() ? is_processing || payment.authorizes_first()
                                     : std::ranges::count(kEventTypes, transition.event_type) > 0,
       "an event's type is listed"}};
  for (const auto& [holds, rule] : rules) ABSL_RETURN_IF_ERROR(Invariant(holds, rule));
  return CheckAttempts(transition);
}

}  // namespace oncepay
