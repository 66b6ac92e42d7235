#include "domain/lifecycle.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "oncepay/currency.h"

namespace oncepay {
namespace {

using State = Outcome::State;

absl::Status Invariant(bool holds, std::string_view rule) {
  return holds ? absl::OkStatus() : absl::InternalError(absl::StrCat("broken invariant: ", rule));
}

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

absl::Status RequireWithin(int64_t amount, int64_t available, std::string_view currency) {
  if (available > 0 && amount <= available) return absl::OkStatus();
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "AMOUNT_EXCEEDS_AVAILABLE",
      absl::StrCat("This payment has ", FormatMoney(available, currency), " available."),
      {{"available", absl::StrCat(available)}, {"currency", currency}});
}

Step Become(pb::Payment payment, pb::PaymentStatus status) {
  payment.set_status(status);
  return {"payment." + absl::AsciiStrToLower(NameOf(status)), std::move(payment)};
}

Step Send(pb::Payment payment, OperationKind kind, int64_t amount) {
  payment.clear_failure_code();
  Step step = Become(std::move(payment), pb::PAYMENT_STATUS_PROCESSING);
  step.owed = {kind, amount};
  return step;
}

pb::PaymentStatus StatusFor(State state) {
  switch (state) {
    case State::kSucceeded:
      return pb::PAYMENT_STATUS_SUCCEEDED;
    case State::kAuthorized:
      return pb::PAYMENT_STATUS_AUTHORIZED;
    case State::kFailed:
      return pb::PAYMENT_STATUS_FAILED;
    case State::kCanceled:
      return pb::PAYMENT_STATUS_CANCELED;
  }
  std::abort();
}

}  // namespace

std::string_view NameOf(OperationKind kind) {
  switch (kind) {
    case OperationKind::kCharge:
      return "charge";
    case OperationKind::kCapture:
      return "capture";
    case OperationKind::kCancel:
      return "cancel";
    case OperationKind::kRefund:
      return "refund";
  }
  std::abort();
}

std::optional<OperationKind> OperationKindNamed(std::string_view name) {
  for (const OperationKind kind : kOperationKinds) {
    if (NameOf(kind) == name) return kind;
  }
  return std::nullopt;
}

const google::protobuf::Message& Step::resource() const {
  if (refund) return *refund;
  return payment;
}

absl::Status CheckInvariants(const Step& step) {
  const pb::Payment& payment = step.payment;
  const int64_t captured = payment.captured_amount();
  const bool is_processing = step.refund ? step.refund->status() == pb::REFUND_STATUS_PROCESSING
                                         : payment.status() == pb::PAYMENT_STATUS_PROCESSING;
  ABSL_RETURN_IF_ERROR(
      Invariant(payment.amount() > 0 && captured >= 0 && captured <= payment.amount(),
                "a capture is within the amount"));
  ABSL_RETURN_IF_ERROR(
      Invariant((captured > 0) == (payment.status() == pb::PAYMENT_STATUS_SUCCEEDED),
                "exactly the succeeded payments have captured money"));
  ABSL_RETURN_IF_ERROR(
      Invariant(payment.refunded_amount() >= 0 && payment.pending_refund_amount() >= 0 &&
                    payment.pending_refund_amount() <= captured - payment.refunded_amount(),
                "refunds are within the capture"));
  ABSL_RETURN_IF_ERROR(Invariant(is_processing == step.owed.has_value(),
                                 "work is owed for exactly what is processing"));
  ABSL_RETURN_IF_ERROR(
      Invariant(std::ranges::count(kEventTypes, step.event_type) > 0, "an event's type is listed"));
  return Invariant(!step.owed || (!payment.processor().empty() && step.owed->amount > 0 &&
                                  step.owed->amount <= payment.amount()),
                   "owed work has a processor, and is within the amount");
}

Step Create(std::string id, const pb::CreatePaymentRequest& request, std::string_view processor) {
  Step step{.event_type = "payment.created"};
  pb::Payment& payment = step.payment;
  payment.set_id(std::move(id));
  payment.set_amount(request.amount());
  payment.set_currency(request.currency());
  payment.set_description(request.description());
  *payment.mutable_metadata() = request.metadata();
  payment.set_reference(request.reference());
  payment.set_payment_method(request.payment_method());
  payment.set_customer(request.customer());
  payment.set_capture_method(std::max(request.capture_method(), pb::CAPTURE_METHOD_AUTOMATIC));
  payment.set_status(pb::PAYMENT_STATUS_PENDING);
  if (!request.payment_method().empty()) {
    payment.set_status(pb::PAYMENT_STATUS_PROCESSING);
    payment.set_processor(processor);
    step.owed = {OperationKind::kCharge, request.amount()};
  }
  return step;
}

absl::StatusOr<Step> Confirm(pb::Payment payment, const pb::ConfirmPaymentRequest& request,
                             std::string_view processor) {
  if (processor.empty()) return NoProcessor();
  ABSL_RETURN_IF_ERROR(
      Require(payment, pb::PAYMENT_STATUS_PENDING, "only a PENDING one can be confirmed"));
  payment.set_processor(processor);
  payment.set_payment_method(request.payment_method());
  if (!request.customer().empty()) payment.set_customer(request.customer());
  const int64_t amount = payment.amount();
  return Send(std::move(payment), OperationKind::kCharge, amount);
}

absl::StatusOr<Step> Capture(pb::Payment payment, const pb::CapturePaymentRequest& request,
                             std::string_view processor) {
  ABSL_RETURN_IF_ERROR(
      Require(payment, pb::PAYMENT_STATUS_AUTHORIZED, "only an AUTHORIZED one can be captured"));
  ABSL_RETURN_IF_ERROR(RequireProcessor(payment, processor));
  const int64_t amount = request.has_amount() ? request.amount() : payment.amount();
  ABSL_RETURN_IF_ERROR(RequireWithin(amount, payment.amount(), payment.currency()));
  return Send(std::move(payment), OperationKind::kCapture, amount);
}

absl::StatusOr<Step> Cancel(pb::Payment payment, std::string_view processor) {
  if (payment.status() == pb::PAYMENT_STATUS_PENDING)
    return Become(std::move(payment), pb::PAYMENT_STATUS_CANCELED);
  ABSL_RETURN_IF_ERROR(Require(payment, pb::PAYMENT_STATUS_AUTHORIZED,
                               "only a PENDING or AUTHORIZED one can be canceled"));
  ABSL_RETURN_IF_ERROR(RequireProcessor(payment, processor));
  const int64_t amount = payment.amount();
  return Send(std::move(payment), OperationKind::kCancel, amount);
}

absl::StatusOr<Step> StartRefund(pb::Payment payment, std::string id,
                                 const pb::CreateRefundRequest& request,
                                 std::string_view processor) {
  ABSL_RETURN_IF_ERROR(
      Require(payment, pb::PAYMENT_STATUS_SUCCEEDED, "only a SUCCEEDED one can be refunded"));
  ABSL_RETURN_IF_ERROR(RequireProcessor(payment, processor));
  const int64_t left =
      payment.captured_amount() - payment.refunded_amount() - payment.pending_refund_amount();
  const int64_t amount = request.has_amount() ? request.amount() : left;
  ABSL_RETURN_IF_ERROR(RequireWithin(amount, left, payment.currency()));
  payment.set_pending_refund_amount(payment.pending_refund_amount() + amount);
  pb::Refund refund;
  refund.set_id(std::move(id));
  refund.set_payment_id(payment.id());
  refund.set_amount(amount);
  refund.set_currency(payment.currency());
  refund.set_reference(request.reference());
  refund.set_status(pb::REFUND_STATUS_PROCESSING);
  return Step{"refund.created", std::move(payment), std::move(refund),
              Step::Owed{OperationKind::kRefund, amount}};
}

bool CanEndAs(OperationKind kind, State state) {
  switch (kind) {
    case OperationKind::kCharge:
      return true;
    case OperationKind::kCapture:
    case OperationKind::kCancel:
      return state != State::kFailed;
    case OperationKind::kRefund:
      return state == State::kSucceeded || state == State::kFailed;
  }
  std::abort();
}

absl::StatusOr<Step> Settle(pb::Payment payment, OperationKind kind, const Outcome& outcome) {
  ABSL_RETURN_IF_ERROR(Invariant(payment.status() == pb::PAYMENT_STATUS_PROCESSING,
                                 "only a processing payment is settled"));
  ABSL_RETURN_IF_ERROR(Invariant(kind != OperationKind::kRefund && CanEndAs(kind, outcome.state),
                                 "an outcome fits its operation"));
  if (outcome.state == State::kSucceeded) payment.set_captured_amount(outcome.captured_amount);
  payment.set_failure_code(outcome.failure_code);
  if (!outcome.processor_reference.empty())
    payment.set_processor_reference(outcome.processor_reference);
  return Become(std::move(payment), StatusFor(outcome.state));
}

absl::StatusOr<Step> Settle(pb::Payment payment, pb::Refund refund, const Outcome& outcome) {
  ABSL_RETURN_IF_ERROR(Invariant(
      refund.status() == pb::REFUND_STATUS_PROCESSING && refund.payment_id() == payment.id(),
      "only a processing refund is settled, with its own payment"));
  ABSL_RETURN_IF_ERROR(
      Invariant(CanEndAs(OperationKind::kRefund, outcome.state), "an outcome fits its operation"));
  const bool succeeded = outcome.state == State::kSucceeded;
  payment.set_pending_refund_amount(payment.pending_refund_amount() - refund.amount());
  if (succeeded) payment.set_refunded_amount(payment.refunded_amount() + refund.amount());
  refund.set_status(succeeded ? pb::REFUND_STATUS_SUCCEEDED : pb::REFUND_STATUS_FAILED);
  refund.set_failure_code(outcome.failure_code);
  refund.set_processor_reference(outcome.processor_reference);
  return Step{succeeded ? "refund.succeeded" : "refund.failed", std::move(payment),
              std::move(refund)};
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
