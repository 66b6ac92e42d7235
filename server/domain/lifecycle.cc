#include "domain/lifecycle.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace oncepay {
namespace {

constexpr std::array<std::string_view, 4> kKindNames = {"charge", "capture", "cancel", "refund"};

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

absl::Status RequireWithin(int64_t amount, int64_t available) {
  if (available > 0 && amount <= available) return absl::OkStatus();
  return CallerError(absl::StatusCode::kFailedPrecondition, "AMOUNT_EXCEEDS_AVAILABLE",
                     absl::StrCat("This payment has ", available, " minor units available."),
                     {{"available", absl::StrCat(available)}});
}

Step Send(pb::Payment payment, OperationKind kind, int64_t amount) {
  payment.set_status(pb::PAYMENT_STATUS_PROCESSING);
  payment.clear_failure_code();
  return {.payment = std::move(payment), .owed = Step::Owed{kind, amount}};
}

}  // namespace

std::string_view NameOf(OperationKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::optional<OperationKind> OperationKindNamed(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<OperationKind>(found - kKindNames.begin());
}

pb::Payment NewPayment(std::string id, const pb::CreatePaymentRequest& request,
                       std::string_view processor) {
  pb::Payment payment;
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
  }
  return payment;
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
  ABSL_RETURN_IF_ERROR(RequireWithin(amount, payment.amount()));
  return Send(std::move(payment), OperationKind::kCapture, amount);
}

absl::StatusOr<Step> Cancel(pb::Payment payment, std::string_view processor) {
  if (payment.status() == pb::PAYMENT_STATUS_PENDING) {
    payment.set_status(pb::PAYMENT_STATUS_CANCELED);
    return Step{.payment = std::move(payment)};
  }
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
  ABSL_RETURN_IF_ERROR(RequireWithin(amount, left));
  payment.set_pending_refund_amount(payment.pending_refund_amount() + amount);
  pb::Refund refund;
  refund.set_id(std::move(id));
  refund.set_payment_id(payment.id());
  refund.set_amount(amount);
  refund.set_currency(payment.currency());
  refund.set_reference(request.reference());
  refund.set_status(pb::REFUND_STATUS_PROCESSING);
  return Step{std::move(payment), std::move(refund), Step::Owed{OperationKind::kRefund, amount}};
}

bool CanEndAs(OperationKind kind, Outcome::State state) {
  if (kind == OperationKind::kCharge || state == Outcome::State::kSucceeded) return true;
  return (kind == OperationKind::kRefund) == (state == Outcome::State::kFailed);
}

Step Settle(pb::Payment payment, const Outcome& outcome) {
  constexpr std::array kStatuses = {pb::PAYMENT_STATUS_SUCCEEDED, pb::PAYMENT_STATUS_AUTHORIZED,
                                    pb::PAYMENT_STATUS_FAILED, pb::PAYMENT_STATUS_CANCELED};
  payment.set_status(kStatuses.at(static_cast<size_t>(outcome.state)));
  if (outcome.state == Outcome::State::kSucceeded)
    payment.set_captured_amount(outcome.captured_amount);
  payment.set_failure_code(outcome.failure_code);
  if (!outcome.processor_reference.empty())
    payment.set_processor_reference(outcome.processor_reference);
  return {.payment = std::move(payment)};
}

Step Settle(pb::Payment payment, pb::Refund refund, const Outcome& outcome) {
  const bool succeeded = outcome.state == Outcome::State::kSucceeded;
  payment.set_pending_refund_amount(payment.pending_refund_amount() - refund.amount());
  if (succeeded) payment.set_refunded_amount(payment.refunded_amount() + refund.amount());
  refund.set_status(succeeded ? pb::REFUND_STATUS_SUCCEEDED : pb::REFUND_STATUS_FAILED);
  refund.set_failure_code(outcome.failure_code);
  refund.set_processor_reference(outcome.processor_reference);
  return {std::move(payment), std::move(refund)};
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
