#include "domain/release.h"

namespace oncepay {

void Decline(pb::Attempt& attempt, const Outcome& heard) {
  attempt.set_status(pb::ATTEMPT_STATUS_FAILED);
  attempt.set_failure_code(heard.failure_code.empty() ? "processor_error" : heard.failure_code);
  attempt.set_failure_message(heard.failure_message);
  attempt.set_failure_advice(
      heard.advice == pb::FAILURE_ADVICE_UNSPECIFIED ? pb::FAILURE_ADVICE_ASK_PAYER : heard.advice);
}

void Release::Owe(OperationKind kind, int64_t amount) {
  attempt_.set_status(pb::ATTEMPT_STATUS_ABANDONED);
  operation_ = {.kind = kind, .amount = amount, .account = attempt_.account(), .is_awaited = false};
}

void Release::Accept(const Outcome& heard) {
  operation_.value().is_accepted = true;
  operation_.value().reference = heard.receipt;
}

void Release::End(pb::AttemptStatus status) {
  attempt_.set_status(status);
  operation_.reset();
}

void Release::ReportCharge(int64_t amount, std::vector<Discrepancy>& found) {
  attempt_.set_failure_code(kChargedAfterFailure);
  found.push_back({std::string(kChargedAfterFailure), attempt_.processor_reference(), amount});
}

void Release::Abandon() {
  if (operation_ && operation_->kind == OperationKind::kCharge) {
    if (!operation_->MayHaveMovedMoney()) return End(pb::ATTEMPT_STATUS_RELEASED);
    if (attempt_.processor_reference().empty())
      attempt_.set_processor_reference(operation_->reference);
  }
  Owe(OperationKind::kCancel, amount_);
}

void Release::Hear(const Outcome& heard, std::string_view operation_id,
                   std::vector<Discrepancy>& found) {
  using enum Outcome::State;
  // Once it has taken money, only its refund matters.
  if (attempt_.failure_code() == kChargedAfterFailure) return;
  const bool has_surfaced =
      attempt_.processor_reference().empty() && !heard.processor_reference.empty();
  if (has_surfaced) attempt_.set_processor_reference(heard.processor_reference);
  const bool answers_cancel =
      operation_ && operation_->kind == OperationKind::kCancel && operation_->IsNamed(operation_id);
  const bool is_abandoned = attempt_.status() == pb::ATTEMPT_STATUS_ABANDONED;

  if ((heard.state == kSucceeded && amount_ == 0) || (heard.state == kCanceled && is_abandoned)) {
    End(pb::ATTEMPT_STATUS_RELEASED);
  } else if (heard.state == kSucceeded) {
    attempt_.set_approved(true);
    ReportCharge(heard.captured_amount, found);
    Owe(OperationKind::kRefund, heard.captured_amount);
  } else if (heard.state == kAuthorized && heard.failure_code.empty()) {
    // A cancel that was sent before the approval may have found nothing.
    if (!attempt_.approved() && (has_surfaced || attempt_.status() != pb::ATTEMPT_STATUS_RELEASED))
      Owe(OperationKind::kCancel, amount_);
    attempt_.set_approved(true);
  } else if (heard.state == kAuthorized && answers_cancel) {
    // A hold that cannot be canceled may have been captured without a word.
    operation_.reset();
    if (attempt_.approved()) Owe(OperationKind::kRefund, amount_);
  } else if (heard.state == kFailed && is_abandoned && !attempt_.approved()) {
    Decline(attempt_, heard);
    operation_.reset();
  } else if (heard.state == kReceived && answers_cancel && !operation_->is_accepted) {
    // No word need follow the cancel of what has not surfaced.
    if (attempt_.processor_reference().empty()) return operation_.reset();
    Accept(heard);
  }
}

void Release::HearOfRefund(const Outcome& heard, std::string_view refund_id,
                           std::vector<Discrepancy>& found) {
  using enum Outcome::State;
  const bool is_answer =
      operation_ && operation_->kind == OperationKind::kRefund &&
      (operation_->IsNamed(refund_id) || operation_->IsNamed(heard.processor_reference));
  const bool is_ours = is_answer || refund_id.starts_with("op_");
  const bool has_charged = attempt_.failure_code() == kChargedAfterFailure;
  if (heard.state == kReceived) {
    if (is_answer && !operation_->is_accepted) Accept(heard);
  } else if (heard.state == kFailed) {
    if (is_answer) operation_.reset();
    // Otherwise the refund was only a guess, and most likely the hold had gone before its cancel.
    if (!is_ours || !has_charged) return;
    found.push_back({"not_released", attempt_.processor_reference(), amount_});
    attempt_.set_status(pb::ATTEMPT_STATUS_ABANDONED);
  } else if (heard.state == kSucceeded && is_ours) {
    if (!has_charged) ReportCharge(amount_, found);
    End(pb::ATTEMPT_STATUS_RELEASED);
  }
}

}  // namespace oncepay
