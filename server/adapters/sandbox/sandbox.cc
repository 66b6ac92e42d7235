// Every answer follows from the payment and the time alone, so that all replicas give the same.

#include "adapters/sandbox/sandbox.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "adapters/payer_urls.h"
#include "adapters/sandbox/lines.h"
#include "base/crypto.h"
#include "base/limits.h"

namespace oncepay {
namespace {

using State = Outcome::State;

constexpr absl::Duration kLateApproval = absl::Seconds(15);
// Between one late change and the next.
constexpr absl::Duration kWhile = absl::Milliseconds(1500);

constexpr auto kApproved = std::to_array<std::string_view>(
    {"ok", "late", "slow", "lost", "flaky", "capture_refused", "hold_lapsed", "refund_fails",
     "dispute_won", "dispute_lost", "hold_expires", "refund_fails_late", "refunded_outside",
     "renewal_fails"});

std::string_view MethodOf(const pb::Payment& payment) {
  std::string_view method = payment.payment_method();
  return absl::ConsumePrefix(&method, "pm_sandbox_") ? method : "";
}

Outcome Refusal(State state, std::string_view id, std::string code, std::string message) {
  return {state, 0, std::move(code), SandboxReferenceOf(id), std::move(message)};
}

Outcome Lapsed(std::string_view id) {
  return Refusal(State::kCanceled, id, "authorization_expired", "The hold has lapsed.");
}

bool IsPastHold(const pb::Payment& payment) {
  return payment.has_capture_expire_time() && ToTime(payment.capture_expire_time()) <= absl::Now();
}

Outcome Succeeded(std::string_view id, int64_t amount) {
  return {State::kSucceeded, amount, "", SandboxReferenceOf(id)};
}

pb::MethodSummary TestCard() {
  pb::MethodSummary card;
  card.set_type("card");
  card.set_brand("visa");
  card.set_last4("4242");
  card.set_expiry_month(12);
  card.set_expiry_year(2034);
  return card;
}

Outcome AskPayer(const Context& context, const std::string& id, const pb::Payment& payment) {
  if (context.public_url.empty()) {
    return Refusal(State::kFailed, id,
                   payment.hosted_page() ? "processor_error" : "authentication_required",
                   "The sandbox's page needs --http-listen or --public-url.");
  }
  return {.state = State::kNeedsPayer,
          .processor_reference = SandboxReferenceOf(id),
          .redirect_url =
              absl::StrCat(context.public_url,
                           payment.hosted_page() ? kSandboxPagePath : kSandboxAuthenticationPath,
                           id, "/", RandomHex(16), PayerSealOf(payment)),
          .expire_time = absl::Now() + context.action_timeout,
          .page = payment.hosted_page() ? SandboxReferenceOf("page_of_" + id) : ""};
}

Outcome AnswerCard(const std::string& id, const pb::Payment& payment) {
  const auto failed = [&](const char* code, const char* message,
                          pb::FailureAdvice advice = pb::FAILURE_ADVICE_ASK_PAYER) {
    Outcome outcome = Refusal(State::kFailed, id, code, message);
    outcome.advice = advice;
    return outcome;
  };
  const std::string_view method = MethodOf(payment);
  if (method == "renewal_fails" && payment.off_session())
    return failed("expired_card", "The card has expired.");
  if (std::ranges::count(kApproved, method) > 0) return SandboxApproval(id, payment);
  if (method == "declined")
    return failed("card_declined", "The card was declined.", pb::FAILURE_ADVICE_RETRY_LATER);
  if (method == "insufficient_funds")
    return failed("insufficient_funds", "The card has insufficient funds.",
                  pb::FAILURE_ADVICE_RETRY_LATER);
  if (method == "stolen")
    return failed("stolen_card", "The card has been reported stolen.",
                  pb::FAILURE_ADVICE_NEVER_RETRY);
  if (method != "3ds")
    return failed("unknown_payment_method", "The sandbox has no such payment method.");
  return failed("authentication_required", "The card needs authentication, and so a return_url.");
}

Outcome AnswerCapture(const std::string& id, const pb::Payment& payment, int64_t amount) {
  if (MethodOf(payment) == "capture_refused")
    return Refusal(State::kAuthorized, id, "capture_refused", "The capture was refused.");
  if (MethodOf(payment) == "hold_lapsed" || IsPastHold(payment)) return Lapsed(id);
  return Succeeded(id, amount);
}

Outcome AnswerCancel(const std::string& id, const pb::Payment& payment) {
  const std::string_view method = MethodOf(payment);
  // An approved charge that is still processing has only yet to be reported.
  const bool is_too_late =
      payment.capture_method() != pb::CAPTURE_METHOD_MANUAL &&
      (method == "lost" || method == "late" ||
       (!payment.processor_reference().empty() && std::ranges::count(kApproved, method) > 0));
  return is_too_late ? Succeeded(id, payment.amount()) : Refusal(State::kCanceled, id, "", "");
}

Outcome AnswerRefund(std::string_view method, std::string_view id) {
  if (method == "refund_fails")
    return Refusal(State::kFailed, id, "refund_declined", "The refund was declined.");
  if (method == "refunded_outside")
    return Refusal(State::kFailed, id, "charge_already_refunded", "It has been refunded already.");
  return Succeeded(id, 0);
}

Report AnswerTry(const Context& context, const Operation& operation, const std::string& id,
                 const pb::Payment& payment) {
  const std::string_view method = MethodOf(payment);
  if (method == "unknown") return Unknown{"the sandbox never answers for this payment method"};
  // These stand for a charge that has reached the processor.
  if (!operation.MayBegin() && method != "slow" && method != "lost" && method != "late")
    return ChargeTimedOut();
  if (method == "late") {
    const absl::Duration left =
        ToTime(payment.attempts(IndexOfAttempt(id)).create_time()) + kLateApproval - absl::Now();
    if (left > absl::ZeroDuration()) return Unknown{"the sandbox answers late", left};
  }
  if (method == "slow" && operation.tries == 1)
    return Unknown{"the sandbox is slow", absl::Seconds(2)};
  if (method == "lost" && operation.tries == 1) return Unknown{"the sandbox lost its answer"};
  if (method == "flaky" && operation.tries <= 2) return Unknown{"the sandbox is unavailable"};
  switch (operation.kind) {
    case OperationKind::kCharge:
      if (payment.hosted_page() || (method == "3ds" && !payment.return_url().empty()))
        return AskPayer(context, id, payment);
      return AnswerCard(id, payment);
    case OperationKind::kCapture:
      return AnswerCapture(id, payment, operation.amount);
    case OperationKind::kCancel:
      return AnswerCancel(id, payment);
    case OperationKind::kRefund:
      return AnswerRefund(method, operation.refund_id());
  }
  std::abort();
}

// The notifications that follow one operation's outcome.
class Aftermath {
 public:
  Aftermath(const Operation& operation, const std::string& id, const pb::Payment& payment,
            Report& report)
      : operation_(operation),
        id_(id),
        payment_(payment),
        outcome_(std::get<Outcome>(report)),
        later_(report.later) {}

  // What happens after a success. Reversed, the last of it is heard first, and before the success.
  void AddLateChanges(bool reversed) const {
    if (outcome_.state != State::kSucceeded) return;
    const std::string_view method = MethodOf(payment_);
    const absl::Duration first = reversed ? kWhile / 5 : kWhile;
    if (operation_.kind == OperationKind::kRefund) {
      if (method != "refund_fails_late") return;
      return Add(kWhile, WordOn(Refusal(State::kFailed, operation_.refund_id(),
                                        std::string(kSandboxLateFailure),
                                        "The payer's bank has sent the refund back.")));
    }
    if (method == "refunded_outside")
      Add(first,
          SeenRefund{Succeeded("refund_of_" + payment_.id(), 0), "", outcome_.captured_amount});
    if (!method.starts_with("dispute_")) return;
    pb::Dispute dispute;
    dispute.set_processor_reference(SandboxReferenceOf("dispute_of_" + payment_.id()));
    dispute.set_amount(outcome_.captured_amount);
    dispute.set_reason("fraudulent");
    *dispute.mutable_evidence_due_time() = ToTimestamp(absl::Now() + absl::Hours(7 * 24));
    for (const pb::DisputeStatus status :
         {pb::DISPUTE_STATUS_OPEN,
          method == "dispute_won" ? pb::DISPUTE_STATUS_WON : pb::DISPUTE_STATUS_LOST}) {
      dispute.set_status(status);
      dispute.set_withdrawn_amount(WithdrawnBy(dispute, {}));
      Add(status == pb::DISPUTE_STATUS_OPEN ? first
          : reversed                        ? absl::ZeroDuration()
                                            : kWhile * 2,
          dispute);
    }
  }

  // Moves the outcome itself into notifications, with all that a poll would have found.
  void Defer() const {
    if (outcome_.state == State::kNeedsPayer)
      return Add(*outcome_.expire_time - absl::Now(), WordOn(PayerTimedOut(payment_)));
    if (outcome_.expire_time) Add(*outcome_.expire_time - absl::Now(), SeenAttempt{Lapsed(id_)});
    // The second comes after the next operation may have begun.
    for (const absl::Duration delay : {kWhile / 3, kWhile / 2}) Add(delay, WordOn(outcome_));
    outcome_ = {State::kReceived, 0, "",
                SandboxReferenceOf(
                    operation_.kind == OperationKind::kRefund ? operation_.refund_id() : id_)};
  }

 private:
  using Said = decltype(Notification::word);

  Said WordOn(const Outcome& outcome) const {
    if (operation_.kind != OperationKind::kRefund) return SeenAttempt{outcome, operation_.id};
    return SeenRefund{outcome, operation_.refund_id(), operation_.amount};
  }

  void Add(absl::Duration delay, Said word) const {
    later_.push_back({absl::StrCat(operation_.id, "-", later_.size()), SandboxReferenceOf(id_),
                      std::move(word), delay});
  }

  const Operation& operation_;
  const std::string& id_;
  const pb::Payment& payment_;
  Outcome& outcome_;
  std::vector<Notification>& later_;
};

class Sandbox final : public Adapter {
 public:
  explicit Sandbox(bool reports_later) : reports_later_(reports_later) {}

  Abilities abilities() const override {
    return {.capacity = 512, .can_read = !reports_later_, .lists_late_by = limits::kDatabaseWait};
  }

  Task<Report> Send(const Context& context, const Operation& operation, const Attempt& attempt,
                    const pb::Payment& payment) const override {
    Report report = AnswerTry(context, operation, attempt.id, payment);
    if (!std::holds_alternative<Outcome>(report)) co_return report;
    const Aftermath aftermath(operation, attempt.id, payment, report);
    aftermath.AddLateChanges(/*reversed=*/reports_later_);
    if (reports_later_) aftermath.Defer();
    co_return report;
  }

  Task<absl::StatusOr<Observation>> Read(const Context& /*context*/,
                                         const PaymentRecords& records) const override {
    const pb::Payment& payment = records.payment;
    Observation seen;
    if (IsOverdue(payment)) seen.payment = PayerTimedOut(payment);
    if (payment.status() == pb::PAYMENT_STATUS_AUTHORIZED && IsPastHold(payment))
      seen.payment =
          Lapsed(absl::StripPrefix(payment.processor_reference(), SandboxReferenceOf("")));
    co_return seen;
  }

  Task<absl::StatusOr<std::vector<StatementLine>>> LinesOf(
      const Context& /*context*/, const PaymentRecords& records) const override {
    co_return SandboxLinesOf(records);
  }

 private:
  const bool reports_later_;
};

}  // namespace

const Adapter& SandboxAdapter(bool reports_later) {
  static const std::array<Sandbox, 2> sandboxes = {Sandbox(false), Sandbox(true)};
  return sandboxes.at(reports_later ? 1 : 0);
}

std::string SandboxReferenceOf(std::string_view id) { return absl::StrCat("sandbox_", id); }

Outcome SandboxApproval(const std::string& attempt_id, const pb::Payment& payment) {
  Outcome approval = Succeeded(attempt_id, payment.amount());
  if (payment.capture_method() == pb::CAPTURE_METHOD_MANUAL) {
    approval.state = State::kAuthorized;
    approval.expire_time =
        absl::Now() + (MethodOf(payment) == "hold_expires" ? kWhile : absl::Hours(7 * 24));
  }
  // A test card's token is everybody's, so the customer tells one saving of it from another.
  approval.method = {
      payment.payment_method(),
      payment.save_payment_method() ? SandboxReferenceOf("customer_of_" + attempt_id) : "",
      TestCard()};
  return approval;
}

Report SandboxPayOnPage(const std::string& attempt_id, const pb::Payment& payment) {
  Report report = AnswerCard(attempt_id, payment);
  const Operation charge{.id = attempt_id};
  Aftermath(charge, attempt_id, payment, report).AddLateChanges(/*reversed=*/false);
  return report;
}

}  // namespace oncepay
