// Every answer follows from the payment and the time alone, so that all replicas give the same.
#include "processor/sandbox/sandbox.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/crypto.h"
#include "processor/sandbox/lines.h"

namespace oncepay {
namespace {

using State = Outcome::State;

// Between one late change and the next.
constexpr absl::Duration kWhile = absl::Milliseconds(1500);
constexpr auto kApproved = std::to_array<std::string_view>(
    {"ok", "slow", "lost", "flaky", "capture_refused", "hold_lapsed", "refund_fails", "dispute_won",
     "dispute_lost", "hold_expires", "refund_fails_late", "refunded_outside"});

std::string_view MethodOf(const pb::Payment& payment) {
  std::string_view method = payment.payment_method();
  return absl::ConsumePrefix(&method, "pm_sandbox_") ? method : "";
}

Outcome Refusal(State state, std::string_view id, std::string code, std::string message) {
  return {state, 0, std::move(code), SandboxReferenceOf(id), std::move(message)};
}

Outcome Lapsed(const pb::Payment& payment) {
  return Refusal(State::kCanceled, payment.id(), "authorization_expired", "The hold has lapsed.");
}

Outcome Captured(const pb::Payment& payment, int64_t amount) {
  Outcome outcome{State::kSucceeded, amount, "", SandboxReferenceOf(payment.id())};
  if (MethodOf(payment).starts_with("dispute_") || MethodOf(payment) == "refunded_outside")
    outcome.look_again = kWhile;
  return outcome;
}

Outcome Capture(const pb::Payment& payment, int64_t amount) {
  if (MethodOf(payment) == "capture_refused")
    return Refusal(State::kAuthorized, payment.id(), "capture_refused", "The capture was refused.");
  const bool has_lapsed =
      MethodOf(payment) == "hold_lapsed" ||
      (payment.has_capture_expire_time() && ToTime(payment.capture_expire_time()) <= absl::Now());
  return has_lapsed ? Lapsed(payment) : Captured(payment, amount);
}

Outcome Refund(std::string_view method, std::string_view id) {
  if (method == "refund_fails")
    return Refusal(State::kFailed, id, "refund_declined", "The refund was declined.");
  if (method == "refunded_outside")
    return Refusal(State::kFailed, id, "charge_already_refunded", "It has been refunded already.");
  Outcome outcome{State::kSucceeded, 0, "", SandboxReferenceOf(id)};
  if (method == "refund_fails_late") outcome.look_again = kWhile;
  return outcome;
}

// What happens to a succeeded payment later.
Observation Aftermath(const PaymentRecords& records) {
  const pb::Payment& payment = records.payment;
  const std::string_view method = MethodOf(payment);
  Observation seen{Outcome{State::kSucceeded, payment.captured_amount()}};
  if (method == "refunded_outside") {
    seen.refunds.push_back(
        {{State::kSucceeded, 0, "", SandboxReferenceOf("refund_of_" + payment.id())},
         "",
         payment.captured_amount()});
  }
  for (const pb::Refund& refund : records.refunds) {
    if (method != "refund_fails_late" || refund.status() != pb::REFUND_STATUS_SUCCEEDED) continue;
    if (absl::Now() - ToTime(refund.update_time()) < kWhile / 2) {
      seen.payment->look_again = kWhile;
      continue;
    }
    seen.refunds.push_back({Refusal(State::kFailed, refund.id(), std::string(kSandboxLateFailure),
                                    "The payer's bank has sent the refund back."),
                            refund.id(), refund.amount()});
  }
  if (!method.starts_with("dispute_")) return seen;
  const absl::Time captured = ToTime(payment.capture_time());
  pb::Dispute& dispute = seen.disputes.emplace_back();
  dispute.set_processor_reference(SandboxReferenceOf("dispute_of_" + payment.id()));
  dispute.set_amount(payment.captured_amount());
  dispute.set_reason("fraudulent");
  *dispute.mutable_evidence_due_time() = ToTimestamp(captured + absl::Hours(7 * 24));
  dispute.set_status(method == "dispute_won" ? pb::DISPUTE_STATUS_WON : pb::DISPUTE_STATUS_LOST);
  if (absl::Now() - captured < kWhile * 2) {
    dispute.set_status(pb::DISPUTE_STATUS_OPEN);
    seen.payment->look_again = kWhile;
  }
  dispute.set_withdrawn_amount(WithdrawnBy(dispute, {}));
  return seen;
}

class Sandbox final : public Processor {
 public:
  Sandbox(Pool& pool, std::shared_future<std::string> public_url, absl::Duration action_timeout)
      : pool_(pool), public_url_(std::move(public_url)), action_timeout_(action_timeout) {}

  size_t capacity() const override { return 512; }
  void Start(const Operation& operation, absl::AnyInvocable<void(Report)> done) override {
    done(Answer(operation));
  }

  absl::StatusOr<Observation> Look(const PaymentRecords& records,
                                   const Errand& /*errand*/) override {
    const pb::Payment& payment = records.payment;
    if (payment.status() == pb::PAYMENT_STATUS_SUCCEEDED) return Aftermath(records);
    if (payment.has_next_action() && ToTime(payment.next_action().expire_time()) <= absl::Now()) {
      return Observation{Refusal(State::kFailed, payment.id(), "authentication_timed_out",
                                 "The payer did not authenticate in time.")};
    }
    if (payment.status() != pb::PAYMENT_STATUS_AUTHORIZED || !payment.has_capture_expire_time() ||
        ToTime(payment.capture_expire_time()) > absl::Now())
      return Observation{};
    return Observation{Lapsed(payment)};
  }

  absl::StatusOr<StatementPage> FetchLines(const Period& period, const std::string& cursor,
                                           const Errand& /*errand*/) override {
    return FetchSandboxLines(pool_, period, cursor);
  }
  absl::Duration LinesLateBy() const override { return limits::kDatabaseWait; }
  absl::StatusOr<std::vector<StatementLine>> FetchLinesOf(const PaymentRecords& records,
                                                          const Errand& /*errand*/) override {
    return SandboxLinesOf(records);
  }

 private:
  Report Answer(const Operation& operation) const {
    const pb::Payment& payment = operation.payment;
    const std::string_view method = MethodOf(payment);
    if (method == "unknown") return Unknown{"the sandbox never answers for this payment method"};
    // These two stand for a charge that has reached the processor.
    const bool was_received = operation.attempt > 1 && (method == "slow" || method == "lost");
    if (!operation.MayBegin() && !was_received) return ChargeTimedOut();
    if (method == "slow" && operation.attempt == 1)
      return Unknown{"the sandbox is slow", absl::Seconds(2)};
    if (method == "lost" && operation.attempt == 1) return Unknown{"the sandbox lost its answer"};
    if (method == "flaky" && operation.attempt <= 2) return Unknown{"the sandbox is unavailable"};
    switch (operation.kind) {
      case OperationKind::kCharge:
        return Charge(payment);
      case OperationKind::kCapture:
        return Capture(payment, operation.amount);
      case OperationKind::kCancel:
        if (method == "lost" && payment.capture_method() != pb::CAPTURE_METHOD_MANUAL)
          return Captured(payment, payment.amount());
        return Refusal(State::kCanceled, payment.id(), "", "");
      case OperationKind::kRefund:
        return Refund(method, operation.resource_id);
    }
    std::abort();
  }

  Report Charge(const pb::Payment& payment) const {
    const auto failed = [&](const char* code, const char* message) {
      return Refusal(State::kFailed, payment.id(), code, message);
    };
    const std::string_view method = MethodOf(payment);
    if (std::ranges::count(kApproved, method) > 0) return SandboxApproval(payment);
    if (method == "declined") return failed("card_declined", "The card was declined.");
    if (method != "3ds")
      return failed("unknown_payment_method", "The sandbox has no such payment method.");
    if (payment.return_url().empty())
      return failed("authentication_required",
                    "The card needs authentication, and so a return_url.");
    if (public_url_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return Unknown{"the server is starting"};
    if (public_url_.get().empty())
      return failed("authentication_required",
                    "The sandbox's page needs --http-listen or --public-url.");
    return Outcome{
        .state = State::kNeedsPayer,
        .processor_reference = SandboxReferenceOf(payment.id()),
        .redirect_url = absl::StrCat(public_url_.get(), kSandboxAuthenticationPath, payment.id(),
                                     "/", RandomHex(16), SandboxSealOf(payment)),
        .expire_time = absl::Now() + action_timeout_};
  }

  Pool& pool_;
  const std::shared_future<std::string> public_url_;
  const absl::Duration action_timeout_;
};

}  // namespace

std::unique_ptr<Processor> NewSandbox(Pool& pool, std::shared_future<std::string> public_url,
                                      absl::Duration action_timeout) {
  return std::make_unique<Sandbox>(pool, std::move(public_url), action_timeout);
}

std::string SandboxReferenceOf(std::string_view id) { return absl::StrCat("sandbox_", id); }

std::string SandboxSealOf(const pb::Payment& payment) {
  return DerivedId("", absl::StrCat(payment.id(), ToRfc3339(ToTime(payment.create_time())),
                                    payment.return_url()));
}

Outcome SandboxApproval(const pb::Payment& payment) {
  if (payment.capture_method() != pb::CAPTURE_METHOD_MANUAL)
    return Captured(payment, payment.amount());
  return {.state = State::kAuthorized,
          .processor_reference = SandboxReferenceOf(payment.id()),
          .expire_time =
              absl::Now() + (MethodOf(payment) == "hold_expires" ? kWhile : absl::Hours(7 * 24))};
}

}  // namespace oncepay
