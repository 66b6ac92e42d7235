#include "orderings/processor.h"

namespace oncepay::test {
namespace {

using State = Outcome::State;

Outcome Saying(const ModelProcessor& processor, State state, std::string code = "",
               pb::FailureAdvice advice = pb::FAILURE_ADVICE_UNSPECIFIED) {
  return {.state = state,
          .captured_amount = 1000,
          .failure_code = std::move(code),
          .processor_reference = processor.reference,
          .advice = advice};
}

Observation Webhook(const ModelProcessor& processor, const Outcome& outcome) {
  return {.payment = outcome, .attempt_id = processor.attempt_id};
}

std::vector<Effect> Charge(const ModelProcessor& processor, const Operation& operation) {
  const auto effect = [&](Money money, const Outcome& outcome) -> Effect {
    if (processor.is_readable) return {money, AnswerTo(operation, outcome)};
    // Its webhook does not say why it has declined.
    return {money, AnswerTo(operation, outcome),
            Webhook(processor, outcome.state == State::kFailed
                                   ? Saying(processor, State::kFailed, "refused")
                                   : outcome)};
  };
  if (processor.makes_page) {
    return {{Money::kAwaitsPayer,
             AnswerTo(operation, {.state = State::kWaiting, .page = PageOf(processor.attempt_id)}),
             AnswerTo(operation,
                      {.state = State::kNeedsPayer, .redirect_url = "https://page.example"})}};
  }
  const Outcome redirect{.state = State::kNeedsPayer,
                         .processor_reference = processor.is_readable ? processor.reference : "",
                         .redirect_url = "https://bank.example"};
  return {effect(Money::kHeld, Saying(processor, State::kAuthorized)),
          effect(Money::kDeclined,
                 Saying(processor, State::kFailed, "funds", pb::FAILURE_ADVICE_RETRY_LATER)),
          effect(Money::kDeclined,
                 Saying(processor, State::kFailed, "stolen", pb::FAILURE_ADVICE_NEVER_RETRY)),
          // It ignores that it should only hold.
          effect(Money::kCaptured,
                 Saying(processor, processor.is_readable ? State::kSucceeded : State::kAuthorized)),
          {Money::kAwaitsPayer, AnswerTo(operation, redirect)}};
}

// A capture, a cancel or a refund that ends so.
Effect Changed(const ModelProcessor& processor, const Operation& operation, Money money,
               Outcome outcome) {
  const std::string receipt = "receipt_" + operation.id;
  const bool is_refund = operation.kind == OperationKind::kRefund;
  if (is_refund) outcome.processor_reference = receipt;
  Observation word = AnswerTo(operation, outcome);
  if (processor.is_readable) return {money, word};
  if (processor.hides_our_ids)
    (is_refund ? word.refunds[0].id : word.operation_id) = is_refund ? kUnnamedRefund : receipt;
  const Outcome received{.state = State::kReceived,
                         .processor_reference = is_refund ? receipt : "",
                         .receipt = receipt};
  return {money, AnswerTo(operation, received), word};
}

}  // namespace

std::vector<Effect> ModelProcessor::Execute(Money money, const Operation& operation,
                                            bool knows_reference) const {
  const auto changed = [&](Money after, State state, const char* code = "") {
    return Changed(*this, operation, after, Saying(*this, state, code));
  };
  if (operation.kind == OperationKind::kCharge) {
    if (money == Money::kNone) return Charge(*this, operation);
    return {changed(money, State::kCanceled)};
  }
  if (operation.kind == OperationKind::kRefund)
    return {money == Money::kCaptured ? changed(Money::kRefunded, State::kSucceeded)
                                      : changed(money, State::kFailed, "refused")};
  if (is_readable && (money == Money::kCaptured || money == Money::kRefunded))
    return {changed(money, State::kSucceeded)};
  if (is_readable && money != Money::kHeld) return {changed(Money::kReleased, State::kCanceled)};

  Effect refused = changed(money, State::kAuthorized, "refused");
  if (!knows_reference) refused.webhook.reset();
  if (money != Money::kHeld) return {refused};
  if (operation.kind == OperationKind::kCancel)
    return {changed(Money::kReleased, State::kCanceled)};
  Effect captured = changed(Money::kCaptured, State::kSucceeded);
  captured.is_our_capture = true;
  return {captured, refused};
}

std::vector<Effect> ModelProcessor::Unasked(Money money) const {
  if (money == Money::kHeld)
    return {{Money::kReleased, {}, Webhook(*this, Saying(*this, State::kCanceled, "lapsed"))}};
  if (money != Money::kAwaitsPayer) return {};
  const Effect approval =
      page_captures ? Effect{Money::kCaptured,
                             {},
                             Webhook(*this, Saying(*this, State::kSucceeded)),
                             /*is_our_capture=*/true}
                    : Effect{Money::kHeld, {}, Webhook(*this, Saying(*this, State::kAuthorized))};
  if (makes_page && is_readable)
    return {approval,
            {Money::kDeclined, {}, Webhook(*this, Saying(*this, State::kFailed, "timed_out"))}};
  return {approval,
          {makes_page ? money : Money::kDeclined,
           {},
           Webhook(*this, Saying(*this, State::kFailed, "refused"))}};
}

}  // namespace oncepay::test
