
#include "adapters/stripe/intent.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "adapters/stripe/advice.h"
#include "base/crypto.h"

namespace oncepay {
namespace {

using State = Outcome::State;

// The cancellation_reason of an intent that we have given up on.
constexpr std::string_view kAbandoned = "abandoned";

// For an intent that says nothing, since any update clears its error.
StripeFailure LikelyFailure(const pb::Payment& payment) {
  if (IsOverdue(payment))
    return {PayerTimedOut(payment).failure_code, PayerTimedOut(payment).failure_message};
  return {payment.has_next_action() ? "authentication_failed" : "processor_error"};
}

Outcome With(State state, const IntentAtStripe& intent, const StripeFailure& failure) {
  Outcome outcome{state, 0, failure.code, intent.id, failure.message};
  if (state == State::kFailed) outcome.advice = AdviceOn(failure);
  return outcome;
}

Outcome Ended(const IntentAtStripe& intent, const StripeIntent& seen,
              const StripeFailure& refusal) {
  if (intent.kind == OperationKind::kCancel) return With(State::kCanceled, intent, {});
  // We abandon no hold, but others can give that reason too.
  const bool was_held = intent.kind == OperationKind::kCapture ||
                        intent.payment.status() == pb::PAYMENT_STATUS_AUTHORIZED;
  if (IntentAtStripe::IsAbandoned(seen) && !was_held) {
    const StripeFailure& known = refusal.code.empty() ? seen.failure : refusal;
    return With(State::kFailed, intent, known.code.empty() ? LikelyFailure(intent.payment) : known);
  }
  if (seen.cancellation_reason == "automatic" || seen.cancellation_reason == "expired")
    return With(State::kCanceled, intent, {"authorization_expired", "The hold has lapsed."});
  return With(State::kCanceled, intent, refusal);
}

Report Meaning(const IntentAtStripe& intent, const StripeIntent& seen,
               const StripeFailure& refusal) {
  if (seen.status == "succeeded" || (seen.status == "canceled" && seen.amount_received > 0)) {
    const int64_t received =
        FromStripeAmount(seen.amount_received, intent.payment.currency()).value_or(0);
    if ((received <= 0 && !intent.payment.verify_only()) || received > intent.payment.amount())
      return Unknown{"the PaymentIntent's amount_received does not fit the payment"};
    return Outcome{State::kSucceeded, received, "", intent.id};
  }
  if (seen.status == "canceled") return Ended(intent, seen, refusal);
  const bool changes_hold = intent.kind && intent.kind != OperationKind::kCharge;
  const StripeFailure failure = changes_hold ? refusal : StripeFailure{};
  if (seen.status == "requires_capture") {
    Outcome held = With(State::kAuthorized, intent, failure);
    if (seen.capture_before > 0) held.expire_time = absl::FromUnixSeconds(seen.capture_before);
    return held;
  }
  if (seen.status == "processing" && intent.kind != OperationKind::kCapture)
    return With(State::kWaiting, intent, failure);
  return Unknown{"the PaymentIntent's status is " + seen.status};
}

}  // namespace

Task<IntentAnswer> IntentAtStripe::Get() const {
  return AskStripe<StripeIntent>(
      context, StripeRequest("GET", Path() + "/" + id).With("expand[0]", Expansion()));
}

Report IntentAtStripe::ReportOf(const IntentAnswer& answer, const StripeFailure& refusal) const {
  return answer.ok() ? ReportOf(answer.object, refusal) : Unknown{answer.error};
}

Report IntentAtStripe::ReportOf(const StripeIntent& seen, const StripeFailure& refusal) const {
  Report report = Meaning(*this, seen, refusal);
  if (auto* outcome = std::get_if<Outcome>(&report)) {
    outcome->method = seen.method;
    // Stripe attaches a method only once it is approved.
    if (outcome->state > State::kAuthorized) outcome->method.customer.clear();
  }
  return report;
}

Task<IntentAnswer> IntentAtStripe::Cancel(bool abandons) const {
  StripeRequest request("POST", absl::StrCat(Path(), "/", id, "/cancel"));
  if (abandons) request.With("cancellation_reason", std::string(kAbandoned));
  return AskStripe<StripeIntent>(context, request.Keyed(NewId("cancel_")));
}

bool IntentAtStripe::IsAbandoned(const StripeIntent& intent) {
  return intent.status == "canceled" && intent.cancellation_reason == kAbandoned;
}

Task<Report> IntentAtStripe::Conclude(IntentAnswer answer, StripeFailure refusal) const {
  const StripeIntent& seen = answer.object;
  StripeFailure failure;
  if (seen.status == "requires_payment_method" || seen.status == "requires_confirmation") {
    failure = seen.failure.code.empty() ? refusal : seen.failure;
  } else if (seen.status != "requires_action") {
    co_return ReportOf(answer, refusal);
  } else if (!IsOverdue(payment) && kind != OperationKind::kCancel) {
    if (!payment.return_url().empty() && !seen.redirect_url.empty()) {
      co_return Outcome{.state = State::kNeedsPayer,
                        .processor_reference = id,
                        .redirect_url = seen.redirect_url,
                        .expire_time = absl::Now() + context.action_timeout};
    }
    failure = {"authentication_required", "The payer must act, and cannot be redirected."};
  }
  co_return co_await Abandon(failure);
}

Task<Report> IntentAtStripe::Abandon(StripeFailure failure) const {
  IntentAnswer answer = co_await Cancel(/*abandons=*/true);
  if (answer.ok()) answer.object.cancellation_reason = kAbandoned;
  if (answer.kind == StripeResult::Kind::kRefused) answer = co_await Get();
  co_return ReportOf(answer, failure);
}

Outcome OutcomeOfRefund(const StripeRefund& refund) {
  if (refund.status == "succeeded") return {State::kSucceeded, 0, "", refund.id};
  if (refund.status != "failed" && refund.status != "canceled")
    return {State::kWaiting, 0, "", refund.id};
  return {State::kFailed, 0,
          refund.failure_reason.empty() ? "refund_" + refund.status : refund.failure_reason,
          refund.id};
}

}  // namespace oncepay
