#include "domain/attempt.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace oncepay {

pb::PaymentStatus StatusAlone(const pb::Payment& payment, int index) {
  if (!payment.authorizes_first()) return payment.status();
  const pb::Attempt& attempt = payment.attempts(index);
  if (attempt.status() == pb::ATTEMPT_STATUS_OPEN)
    return attempt.payer_asked() ? payment.status() : pb::PAYMENT_STATUS_PROCESSING;
  return attempt.status() == pb::ATTEMPT_STATUS_CHOSEN ? payment.status()
                                                       : pb::PAYMENT_STATUS_CANCELED;
}

Outcome ChargeTimedOut() {
  return {
      .state = Outcome::State::kFailed,
      .failure_code = std::string(kChargeTimedOut),
      .failure_message = "The charge could not be made in time. The payer has not been charged.",
      .advice = pb::FAILURE_ADVICE_RETRY_LATER};
}

Outcome PayerTimedOut(const pb::Payment& payment) {
  return {.state = Outcome::State::kFailed,
          .failure_code = "authentication_timed_out",
          .failure_message = payment.hosted_page() ? "The payer did not pay in time."
                                                   : "The payer did not authenticate in time."};
}

std::string AttemptId(const pb::Payment& payment, int index) {
  return index == 0 ? payment.id() : absl::StrCat(payment.id(), ".", index + 1);
}

int IndexOfAttempt(std::string_view attempt_id) {
  const size_t dot = attempt_id.find('.');
  int number = 0;
  return dot != std::string_view::npos && absl::SimpleAtoi(attempt_id.substr(dot + 1), &number)
             ? number - 1
             : 0;
}

bool IsUndecided(const pb::Payment& payment) {
  return payment.authorizes_first() && HasOperation(payment) &&
         std::ranges::count(payment.attempts(), pb::ATTEMPT_STATUS_CHOSEN, &pb::Attempt::status) ==
             0;
}

int CurrentIndex(const pb::Payment& payment) {
  const auto& attempts = payment.attempts();
  auto found = std::ranges::find(attempts, pb::ATTEMPT_STATUS_CHOSEN, &pb::Attempt::status);
  if (found == attempts.end()) found = std::ranges::find_if(attempts, &pb::Attempt::payer_asked);
  return std::max(0, std::min(static_cast<int>(found - attempts.begin()), attempts.size() - 1));
}

void MakeCurrent(pb::Payment& payment, int index) {
  const pb::Attempt& attempt = payment.attempts(index);
  payment.set_account(attempt.account());
  payment.set_processor(attempt.processor());
  payment.set_processor_reference(attempt.processor_reference());
  payment.set_payment_method(attempt.payment_method());
  payment.set_customer(attempt.customer());
}

pb::Payment AsOnlyAttempt(pb::Payment payment, int index) {
  if (!payment.authorizes_first()) return payment;
  MakeCurrent(payment, index);
  payment.set_status(StatusAlone(payment, index));
  payment.set_capture_method(pb::CAPTURE_METHOD_MANUAL);
  if (payment.status() != pb::PAYMENT_STATUS_REQUIRES_ACTION) payment.clear_next_action();
  if (!payment.attempts(index).payer_asked()) payment.clear_page_reference();
  return payment;
}

Attempt AttemptOf(const pb::Payment& payment, int index,
                  const std::optional<Operation>& operation) {
  using enum Attempt::State;
  const pb::Attempt* listed = payment.authorizes_first() ? &payment.attempts(index) : nullptr;
  Attempt attempt{AttemptId(payment, index),
                  listed != nullptr ? listed->processor_reference() : payment.processor_reference(),
                  kOpen, operation};
  // Until a charge is answered, only its operation has the reference.
  if (attempt.reference.empty() && operation) attempt.reference = operation->reference;
  const pb::PaymentStatus status = StatusAlone(payment, index);
  if (status == pb::PAYMENT_STATUS_REQUIRES_ACTION) attempt.state = kNeedsPayer;
  if (status == pb::PAYMENT_STATUS_AUTHORIZED || attempt.IsDoing(OperationKind::kCapture) ||
      (listed != nullptr && listed->status() == pb::ATTEMPT_STATUS_CHOSEN))
    attempt.state = kHeld;
  if (status == pb::PAYMENT_STATUS_SUCCEEDED) attempt.state = kCaptured;
  if (status == pb::PAYMENT_STATUS_FAILED) attempt.state = kFailed;
  if (status == pb::PAYMENT_STATUS_CANCELED) attempt.state = kCanceled;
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
  const bool is_answer = attempt.operation && attempt.operation->IsNamed(operation_id);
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
    attempt.operation->reference = heard.receipt;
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
      // A page's URL comes after its charge has been accepted.
      if ((is_owed || (is_answer && attempt.state == kOpen)) && !is_past_charge)
        return accept(kNeedsPayer, OperationKind::kCharge);
      break;
    case Heard::kWaiting:
      // A cancel that gets this answer has come too late, and the charge goes on.
      if ((is_answer && is_owed) || attempt.state == kNeedsPayer)
        return accept(kOpen, OperationKind::kCharge);
      break;
    case Heard::kReceived:
      if (is_answer && is_owed) return accept(attempt.state, attempt.operation->kind);
      break;
    case Heard::kCaptureFailed:
    case Heard::kSaved:
      break;
  }
  return std::nullopt;
}

Transition Follow(pb::Payment payment, const Attempt& before, const Attempt& after,
                  const Outcome& heard) {
  using Heard = Outcome::State;
  if (!heard.processor_reference.empty()) payment.set_processor_reference(after.reference);
  if (!heard.page.empty()) {
    payment.set_page_reference(heard.page);
    payment.clear_fallbacks();
  }
  payment.set_failure_code(heard.failure_code);
  payment.set_failure_message(heard.failure_message);
  if (after.state == Attempt::State::kFailed) payment.set_failure_advice(heard.advice);
  if (before.IsDoing(OperationKind::kCancel) && heard.state == Heard::kSucceeded &&
      !payment.verify_only())
    payment.set_failure_code("already_captured");
  if (heard.state == Heard::kSucceeded) payment.set_captured_amount(heard.captured_amount);
  if (heard.state == Heard::kNeedsPayer)
    payment.mutable_next_action()->set_redirect_url(heard.redirect_url);
  if (heard.expire_time) {
    *(heard.state == Heard::kNeedsPayer ? payment.mutable_next_action()->mutable_expire_time()
                                        : payment.mutable_capture_expire_time()) =
        // As the database keeps it.
        ToTimestamp(absl::FromUnixMicros(absl::ToUnixMicros(*heard.expire_time)));
  }
  const bool has_same_status = StatusOf(after) == payment.status();
  Transition transition = Become(std::move(payment), StatusOf(after));
  transition.operations[after.id] = after.operation;
  if (has_same_status) transition.event_type.clear();
  return transition;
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
