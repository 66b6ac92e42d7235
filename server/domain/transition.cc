#include "domain/transition.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace oncepay {
namespace {

template <typename Resource>
void StampIfSet(std::optional<Resource>& resource, absl::Time now) {
  if (!resource) return;
  if (!resource->has_create_time()) *resource->mutable_create_time() = ToTimestamp(now);
  *resource->mutable_update_time() = ToTimestamp(now);
}

}  // namespace

const std::string& Transition::resource_id() const {
  if (refund) return refund->id();
  return dispute ? dispute->id() : payment.id();
}

void Transition::Stamp(absl::Time now) {
  *payment.mutable_update_time() = ToTimestamp(now);
  if (payment.captured_amount() > 0 && !payment.has_capture_time())
    *payment.mutable_capture_time() = ToTimestamp(now);
  if (charge_timeout) *payment.mutable_charge_expire_time() = ToTimestamp(now + *charge_timeout);
  StampIfSet(refund, now);
  StampIfSet(dispute, now);
}

Transition Become(pb::Payment payment, pb::PaymentStatus status) {
  payment.set_status(status);
  if (payment.failure_code() != kChargeTimedOut) payment.clear_charge_expire_time();
  if (status != pb::PAYMENT_STATUS_REQUIRES_ACTION) payment.clear_next_action();
  if (status != pb::PAYMENT_STATUS_AUTHORIZED && status != pb::PAYMENT_STATUS_PROCESSING)
    payment.clear_capture_expire_time();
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
  const bool has_operation =
      transition.refund ? is_processing && !transition.refund->external() : HasOperation(payment);
  const std::optional<Operation>& operation = transition.operation;
  const bool is_owed = operation && !operation->is_accepted;
  const bool requires_action = payment.status() == pb::PAYMENT_STATUS_REQUIRES_ACTION;
  const std::initializer_list<std::pair<bool, std::string_view>> rules = {
      {payment.amount() > 0 && captured >= 0 && captured <= payment.amount(),
       "a capture is within the amount"},
      {(captured > 0) == (payment.status() == pb::PAYMENT_STATUS_SUCCEEDED),
       "exactly the succeeded payments have captured money"},
      {payment.refunded_amount() >= 0 && payment.pending_refund_amount() >= 0 &&
           payment.pending_refund_amount() <= captured - payment.refunded_amount(),
       "refunds are within the capture"},
      {captured > 0 ? payment.disputed_amount() >= 0 : payment.disputed_amount() == 0,
       "only captured money is disputed"},
      {(!transition.refund || transition.refund->amount() > 0) &&
           (!transition.dispute || transition.dispute->amount() > 0),
       "a refund or a dispute has an amount"},
      {has_operation == operation.has_value() && (is_processing || !is_owed),
       "exactly what waits for the processor has an operation"},
      {requires_action == !payment.next_action().redirect_url().empty() &&
           (!requires_action || !payment.return_url().empty()),
       "exactly the payments that require action have one, and only if the payer can return"},
      {transition.event_type.empty() ? is_processing
                                     : std::ranges::count(kEventTypes, transition.event_type) > 0,
       "an event's type is listed"},
      {!is_owed || (!payment.processor().empty() && operation->amount > 0 &&
                    operation->amount <= payment.amount()),
       "an operation has an account, and is within the amount"}};
  for (const auto& [holds, rule] : rules) ABSL_RETURN_IF_ERROR(Invariant(holds, rule));
  return absl::OkStatus();
}

}  // namespace oncepay
