#include "processor/stripe/intent.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/crypto.h"

namespace oncepay {
namespace {

using State = Outcome::State;

// The cancellation_reason of an intent that we have given up on.
constexpr std::string_view kAbandoned = "abandoned";

bool IsOverdue(const pb::Payment& payment) {
  return payment.has_next_action() && ToTime(payment.next_action().expire_time()) <= absl::Now();
}

// For an intent that says nothing, since any update clears its error.
StripeFailure LikelyFailure(const pb::Payment& payment) {
  if (IsOverdue(payment))
    return {"authentication_timed_out", "The payer did not authenticate in time."};
  return {payment.has_next_action() ? "authentication_failed" : "processor_error"};
}

Outcome With(State state, const StripeIntent& intent, const StripeFailure& failure) {
  return {state, 0, failure.code, intent.id, failure.message};
}

Outcome Ended(const StripeIntent& intent, const StripeObject& seen, const StripeFailure& refusal) {
  if (intent.kind == OperationKind::kCancel) return With(State::kCanceled, intent, {});
  // We abandon no hold, but others can give that reason too.
  const bool was_held = intent.kind == OperationKind::kCapture ||
                        intent.payment.status() == pb::PAYMENT_STATUS_AUTHORIZED;
  if (StripeIntent::IsAbandoned(seen) && !was_held) {
    const StripeFailure& known = refusal.code.empty() ? seen.failure : refusal;
    return With(State::kFailed, intent, known.code.empty() ? LikelyFailure(intent.payment) : known);
  }
  if (seen.reason == "automatic" || seen.reason == "expired")
    return With(State::kCanceled, intent, {"authorization_expired", "The hold has lapsed."});
  return With(State::kCanceled, intent, refusal);
}

// Sends nothing. Unknown for an intent that has yet to be canceled.
Report Read(const StripeIntent& intent, const StripeAnswer& answer, const StripeFailure& refusal) {
  if (!answer.ok()) return Unknown{answer.error};
  const StripeObject& seen = answer.object;
  if (seen.status == "succeeded" || (seen.status == "canceled" && seen.amount_received > 0)) {
    const int64_t received =
        FromStripeAmount(seen.amount_received, intent.payment.currency()).value_or(0);
    if (received <= 0 || received > intent.payment.amount())
      return Unknown{"the PaymentIntent's amount_received does not fit the payment"};
    return Outcome{State::kSucceeded, received, "", intent.id};
  }
  if (seen.status == "canceled") return Ended(intent, seen, refusal);
  const bool changes_hold = intent.kind && intent.kind != OperationKind::kCharge;
  const StripeFailure failure = changes_hold ? refusal : StripeFailure{};
  if (seen.status == "requires_capture") {
    Outcome held = With(State::kAuthorized, intent, failure);
    if (seen.due > 0) held.expire_time = absl::FromUnixSeconds(seen.due);
    return held;
  }
  if (seen.status == "processing" && intent.kind != OperationKind::kCapture)
    return With(State::kWaiting, intent, failure);
  return Unknown{"the PaymentIntent's status is " + seen.status};
}

}  // namespace

StripeAnswer StripeIntent::Get() const {
  return client.Get("payment_intents/" + id, {{"expand[0]", "latest_charge"}});
}

StripeAnswer StripeIntent::Cancel(Form form) const {
  return client.Post(absl::StrCat("payment_intents/", id, "/cancel"), std::move(form),
                     NewId("cancel_"));
}

bool StripeIntent::IsAbandoned(const StripeObject& intent) {
  return intent.status == "canceled" && intent.reason == kAbandoned;
}

Report StripeIntent::Conclude(const StripeAnswer& answer, const StripeFailure& refusal) const {
  const StripeObject& seen = answer.object;
  if (!answer.ok()) return Unknown{answer.error};
  if (seen.status == "requires_payment_method" || seen.status == "requires_confirmation")
    return Abandon(seen.failure.code.empty() ? refusal : seen.failure);
  if (seen.status != "requires_action") return Read(*this, answer, refusal);
  if (IsOverdue(payment) || kind == OperationKind::kCancel) return Abandon({});
  if (payment.return_url().empty() || seen.redirect_url.empty())
    return Abandon({"authentication_required", "The payer must act, and cannot be redirected."});
  return Outcome{.state = State::kNeedsPayer,
                 .processor_reference = id,
                 .redirect_url = seen.redirect_url,
                 .expire_time = absl::Now() + action_timeout};
}

Report StripeIntent::Abandon(const StripeFailure& failure) const {
  StripeAnswer answer = Cancel({{"cancellation_reason", std::string(kAbandoned)}});
  if (answer.ok()) answer.object.reason = kAbandoned;
  return Read(*this, answer.kind == StripeAnswer::Kind::kRefused ? Get() : answer, failure);
}

Outcome OutcomeOfRefund(const StripeObject& refund) {
  if (refund.status == "succeeded") return {State::kSucceeded, 0, "", refund.id};
  if (refund.status != "failed" && refund.status != "canceled")
    return {State::kWaiting, 0, "", refund.id};
  return {State::kFailed, 0,
          refund.failure.code.empty() ? "refund_" + refund.status : refund.failure.code, refund.id};
}

}  // namespace oncepay
