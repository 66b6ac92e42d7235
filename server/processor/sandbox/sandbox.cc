#include "processor/sandbox/sandbox.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace oncepay {
namespace {

using State = Outcome::State;

// A function of the operation alone, so that every replica gives the same answer.
Report Answer(const Operation& operation) {
  std::string_view method = operation.payment.payment_method();
  if (!absl::ConsumePrefix(&method, "pm_sandbox_")) method = "";
  const auto outcome = [&](State state, std::string_view failure_code = "") {
    return Outcome{state, operation.amount, std::string(failure_code),
                   absl::StrCat("sandbox_", operation.resource_id)};
  };
  if (method == "unknown") return Unknown{"the sandbox never answers for this payment method"};
  if (method == "slow" && operation.attempt == 1)
    return Unknown{"the sandbox is slow", absl::Seconds(2)};
  if (method == "lost" && operation.attempt == 1) return Unknown{"the sandbox lost its answer"};
  if (method == "flaky" && operation.attempt <= 2) return Unknown{"the sandbox is unavailable"};

  switch (operation.kind) {
    case OperationKind::kCharge:
      if (method == "declined") return outcome(State::kFailed, "card_declined");
      for (const std::string_view approved :
           {"ok", "slow", "lost", "flaky", "capture_refused", "hold_lapsed", "refund_fails"}) {
        if (method != approved) continue;
        return outcome(operation.payment.capture_method() == pb::CAPTURE_METHOD_MANUAL
                           ? State::kAuthorized
                           : State::kSucceeded);
      }
      return outcome(State::kFailed, "unknown_payment_method");
    case OperationKind::kCapture:
      if (method == "capture_refused") return outcome(State::kAuthorized, "capture_refused");
      if (method == "hold_lapsed") return outcome(State::kCanceled, "authorization_expired");
      break;
    case OperationKind::kCancel:
      return outcome(State::kCanceled);
    case OperationKind::kRefund:
      if (method == "refund_fails") return outcome(State::kFailed, "refund_declined");
      break;
  }
  return outcome(State::kSucceeded);
}

class Sandbox final : public Processor {
  size_t capacity() const override { return 512; }
  void Start(const Operation& operation, absl::AnyInvocable<void(Report)> done) override {
    done(Answer(operation));
  }
};

}  // namespace

std::unique_ptr<Processor> NewSandbox() { return std::make_unique<Sandbox>(); }

}  // namespace oncepay
