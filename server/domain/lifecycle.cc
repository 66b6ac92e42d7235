#include "domain/lifecycle.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "oncepay/currency.h"

namespace oncepay {
namespace {

absl::Status Require(const pb::Payment& payment, pb::PaymentStatus status, std::string_view rule) {
  if (payment.status() == status) return absl::OkStatus();
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "WRONG_PAYMENT_STATUS",
      absl::StrCat("This payment is ", NameOf(payment.status()), ", and ", rule, "."),
      {{"status", pb::PaymentStatus_Name(payment.status())}});
}

absl::Status RequireProcessor(const pb::Payment& payment, std::string_view processor) {
  if (payment.processor() == processor) return absl::OkStatus();
  return CallerError(absl::StatusCode::kFailedPrecondition, "PROCESSOR_NOT_CONFIGURED",
                     absl::StrCat("This payment belongs to the processor ", payment.processor(),
                                  ". Send the call to a replica that has it."));
}

absl::Status RequireWithin(int64_t amount, int64_t available, const pb::Payment& payment) {
  if (available > 0 && amount <= available) return absl::OkStatus();
  const std::string& currency = payment.currency();
  std::string message =
      absl::StrCat("This payment has ", FormatMoney(available, currency), " available.");
  for (const auto& [part, fate] :
       {std::pair(payment.refunded_amount(), " has been refunded."),
        {payment.pending_refund_amount(), " is being refunded."},
        {payment.disputed_amount(), " is disputed: the payer's bank has taken it back."}}) {
    if (part > 0) absl::StrAppend(&message, " ", FormatMoney(part, currency), fate);
  }
  return CallerError(absl::StatusCode::kFailedPrecondition, "AMOUNT_EXCEEDS_AVAILABLE", message,
                     {{"available", absl::StrCat(available)}, {"currency", currency}});
}

void OweCharge(Transition& transition, bool in_batch, const PaymentPolicy& policy) {
  transition.operation = {OperationKind::kCharge, transition.payment.amount(),
                          policy.prepares_charges};
  transition.charge_timeout = in_batch || transition.payment.off_session()
                                  ? policy.background_charge_timeout
                                  : policy.charge_timeout;
}

Transition Send(pb::Payment payment, OperationKind kind, int64_t amount) {
  payment.clear_failure_code();
  payment.clear_failure_message();
  Transition transition = Become(std::move(payment), pb::PAYMENT_STATUS_PROCESSING);
  transition.operation = {kind, amount};
  return transition;
}

}  // namespace

Transition Create(std::string id, const pb::CreatePaymentRequest& request,
                  const PaymentPolicy& policy, bool in_batch) {
  Transition transition{.event_type = "payment.created"};
  pb::Payment& payment = transition.payment;
  payment.set_id(std::move(id));
  payment.set_amount(request.amount());
  payment.set_currency(request.currency());
  payment.set_description(request.description());
  *payment.mutable_metadata() = request.metadata();
  payment.set_reference(request.reference());
  payment.set_payment_method(request.payment_method());
  payment.set_customer(request.customer());
  payment.set_capture_method(std::max(request.capture_method(), pb::CAPTURE_METHOD_AUTOMATIC));
  payment.set_return_url(request.return_url());
  payment.set_off_session(request.off_session());
  payment.set_status(pb::PAYMENT_STATUS_PENDING);
  if (!request.payment_method().empty()) {
    payment.set_status(pb::PAYMENT_STATUS_PROCESSING);
    payment.set_processor(policy.processor);
    OweCharge(transition, in_batch, policy);
    // See Restore.
    *payment.mutable_charge_expire_time() =
        ToTimestamp(absl::UnixEpoch() + *transition.charge_timeout);
  }
  return transition;
}

absl::StatusOr<Transition> Confirm(pb::Payment payment, const pb::ConfirmPaymentRequest& request,
                                   const PaymentPolicy& policy) {
  if (policy.processor.empty()) return NoProcessor();
  ABSL_RETURN_IF_ERROR(
      Require(payment, pb::PAYMENT_STATUS_PENDING, "only a PENDING one can be confirmed"));
  payment.set_processor(policy.processor);
  payment.set_payment_method(request.payment_method());
  if (!request.customer().empty()) payment.set_customer(request.customer());
  if (!request.return_url().empty() || request.off_session()) {
    payment.set_return_url(request.return_url());
    payment.set_off_session(request.off_session());
  }
  const int64_t amount = payment.amount();
  Transition transition = Send(std::move(payment), OperationKind::kCharge, amount);
  OweCharge(transition, /*in_batch=*/false, policy);
  return transition;
}

absl::StatusOr<Transition> Capture(pb::Payment payment, const pb::CapturePaymentRequest& request,
                                   std::string_view processor) {
  ABSL_RETURN_IF_ERROR(
      Require(payment, pb::PAYMENT_STATUS_AUTHORIZED, "only an AUTHORIZED one can be captured"));
  ABSL_RETURN_IF_ERROR(RequireProcessor(payment, processor));
  const int64_t amount = request.has_amount() ? request.amount() : payment.amount();
  ABSL_RETURN_IF_ERROR(RequireWithin(amount, payment.amount(), payment));
  return Send(std::move(payment), OperationKind::kCapture, amount);
}

absl::StatusOr<Transition> Cancel(pb::Payment payment, const std::optional<Operation>& open,
                                  std::string_view processor) {
  if (open && open->kind != OperationKind::kCharge) {
    return Require(payment, pb::PAYMENT_STATUS_AUTHORIZED,
                   absl::StrCat("its ", NameOf(open->kind), " is under way"));
  }
  if (payment.status() == pb::PAYMENT_STATUS_PENDING || (open && !open->MayHaveMovedMoney()))
    return Become(std::move(payment), pb::PAYMENT_STATUS_CANCELED);
  if (!HasOperation(payment)) {
    ABSL_RETURN_IF_ERROR(Require(payment, pb::PAYMENT_STATUS_AUTHORIZED,
                                 "only one that has not ended can be canceled"));
  }
  ABSL_RETURN_IF_ERROR(RequireProcessor(payment, processor));
  const bool was_processing = payment.status() == pb::PAYMENT_STATUS_PROCESSING;
  const int64_t amount = payment.amount();
  Transition transition = Send(std::move(payment), OperationKind::kCancel, amount);
  if (was_processing) transition.event_type.clear();
  return transition;
}

absl::StatusOr<Transition> StartRefund(pb::Payment payment, std::string id,
                                       const pb::CreateRefundRequest& request,
                                       std::string_view actor, std::string_view processor) {
  ABSL_RETURN_IF_ERROR(
      Require(payment, pb::PAYMENT_STATUS_SUCCEEDED, "only a SUCCEEDED one can be refunded"));
  ABSL_RETURN_IF_ERROR(RequireProcessor(payment, processor));
  const int64_t left =
      std::max<int64_t>(0, payment.captured_amount() - payment.refunded_amount() -
                               payment.pending_refund_amount() - payment.disputed_amount());
  const int64_t amount = request.has_amount() ? request.amount() : left;
  ABSL_RETURN_IF_ERROR(RequireWithin(amount, left, payment));
  payment.set_pending_refund_amount(payment.pending_refund_amount() + amount);
  pb::Refund refund;
  refund.set_id(std::move(id));
  refund.set_payment_id(payment.id());
  refund.set_amount(amount);
  refund.set_currency(payment.currency());
  refund.set_reference(request.reference());
  refund.set_reason(request.reason());
  *refund.mutable_metadata() = request.metadata();
  refund.set_actor(actor);
  refund.set_status(pb::REFUND_STATUS_PROCESSING);
  return Transition{"refund.created", std::move(payment), std::move(refund),
                    Operation{OperationKind::kRefund, amount}};
}

absl::Status NoProcessor() {
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "PROCESSOR_NOT_CONFIGURED",
      "This server has no processor. Leave out payment_method, or start it with --processor.");
}

absl::Status ReferenceAlreadyUsed(std::string_view holder_id) {
  return CallerError(absl::StatusCode::kAlreadyExists, "REFERENCE_ALREADY_USED",
                     absl::StrCat("This reference already belongs to ", holder_id, "."),
                     {{"resource_id", holder_id}});
}

}  // namespace oncepay
