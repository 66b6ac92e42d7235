#include "domain/attempt.h"

#include <cstdlib>

namespace oncepay {

Attempt CurrentAttempt(const pb::Payment& payment, const std::optional<Operation>& operation) {
  using enum Attempt::State;
  Attempt attempt{payment.processor(),
                  payment.payment_method(),
                  payment.customer(),
                  payment.processor_reference(),
                  kOpen,
                  operation};
  // Until a charge is answered, only its operation has the reference.
  if (attempt.reference.empty() && operation) attempt.reference = operation->reference;
  if (payment.status() == pb::PAYMENT_STATUS_REQUIRES_ACTION) attempt.state = kNeedsPayer;
  if (payment.status() == pb::PAYMENT_STATUS_AUTHORIZED || attempt.IsDoing(OperationKind::kCapture))
    attempt.state = kHeld;
  if (payment.status() == pb::PAYMENT_STATUS_SUCCEEDED) attempt.state = kCaptured;
  if (payment.status() == pb::PAYMENT_STATUS_FAILED) attempt.state = kFailed;
  if (payment.status() == pb::PAYMENT_STATUS_CANCELED) attempt.state = kCanceled;
  return attempt;
}

pb::PaymentStatus StatusOf(const Attempt& attempt) {
  switch (attempt.state) {
    using enum Attempt::State;
    case kOpen:
      return pb::PAYMENT_STATUS_PROCESSING;
    case kNeedsPayer:
      return pb::PAYMENT_STATUS_REQUIRES_ACTION;
    case kHeld:
      return attempt.operation ? pb::PAYMENT_STATUS_PROCESSING : pb::PAYMENT_STATUS_AUTHORIZED;
    case kCaptured:
      return pb::PAYMENT_STATUS_SUCCEEDED;
    case kFailed:
      return pb::PAYMENT_STATUS_FAILED;
    case kCanceled:
      return pb::PAYMENT_STATUS_CANCELED;
  }
  std::abort();
}

std::optional<Attempt> Observe(Attempt attempt, const Outcome& heard,
                               std::string_view operation_id) {
  using enum Attempt::State;
  using Heard = Outcome::State;
  if (attempt.HasEnded()) return std::nullopt;
  if (!heard.processor_reference.empty()) attempt.reference = heard.processor_reference;
  const bool is_owed = attempt.operation && !attempt.operation->is_accepted;
  const bool is_answer =
      !operation_id.empty() && attempt.operation && attempt.operation->id == operation_id;
  const bool is_past_charge = attempt.state == kHeld || attempt.IsDoing(OperationKind::kCancel);
  const auto end = [&](Attempt::State state) {
    attempt.state = state;
    attempt.operation.reset();
    return attempt;
  };
  const auto accept = [&](Attempt::State state, OperationKind kind) {
    attempt.state = state;
    attempt.operation = attempt.operation.value_or(Operation());
    attempt.operation->kind = kind;
    attempt.operation->is_accepted = true;
    return attempt;
  };

  switch (heard.state) {
    case Heard::kSucceeded:
      return end(kCaptured);
    case Heard::kCanceled:
      return end(kCanceled);
    case Heard::kFailed:
      // A charge that has made a hold cannot have failed.
      if (attempt.state == kHeld && !operation_id.empty()) break;
      return end(is_past_charge ? kCanceled : kFailed);
    case Heard::kAuthorized:
      if (is_answer || !is_past_charge) return end(kHeld);
      break;
    case Heard::kNeedsPayer:
      if (is_owed && !is_past_charge) return accept(kNeedsPayer, OperationKind::kCharge);
      break;
    case Heard::kWaiting:
      // A cancel that gets this answer has come too late, and the charge goes on.
      if ((is_answer && is_owed) || attempt.state == kNeedsPayer)
        return accept(kOpen, OperationKind::kCharge);
      break;
    case Heard::kReceived:
      if (is_answer && is_owed) return accept(attempt.state, attempt.operation->kind);
  }
  return std::nullopt;
}

bool CanEndAs(OperationKind kind, Outcome::State state) {
  using enum Outcome::State;
  switch (kind) {
    case OperationKind::kCharge:
      return true;
    case OperationKind::kCapture:
      return state != kFailed && state != kNeedsPayer && state != kWaiting;
    case OperationKind::kCancel:
      return state != kFailed && state != kNeedsPayer;
    case OperationKind::kRefund:
      return state != kAuthorized && state != kCanceled && state != kNeedsPayer;
  }
  std::abort();
}

}  // namespace oncepay
