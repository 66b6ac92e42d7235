#pragma once

#include "adapters/stripe/client.h"

namespace oncepay {

using IntentAnswer = StripeAnswer<StripeIntent>;

// An attempt's PaymentIntent, or with `verify_only` its SetupIntent. Only `canceled` ends one:
// after a decline, whoever holds its client secret can pay it again. So no failure is reported
// before the intent has been canceled.
struct IntentAtStripe {
  // Of all such intents; and what to expand for its means of payment.
  std::string Path() const { return payment.verify_only() ? "setup_intents" : "payment_intents"; }
  std::string Expansion() const {
    return payment.verify_only() ? "payment_method" : "latest_charge";
  }

  Task<IntentAnswer> Get() const;
  // Under a new key each time: it is harmless twice, and an old key may be stuck on an error.
  Task<IntentAnswer> Cancel(bool abandons) const;
  // What an answer that holds the intent means. `refusal` counts only if the intent is not where
  // the operation meant to take it.
  Task<Report> Conclude(IntentAnswer answer, StripeFailure refusal = StripeFailure()) const;
  // The same, but it sends nothing. Unknown for an intent that has yet to be canceled.
  Report ReportOf(const IntentAnswer& answer, const StripeFailure& refusal = StripeFailure()) const;
  Report ReportOf(const StripeIntent& seen, const StripeFailure& refusal = StripeFailure()) const;
  // Fails the attempt, unless the payer has been quicker.
  Task<Report> Abandon(StripeFailure failure) const;

  static bool IsAbandoned(const StripeIntent& intent);

  const Context& context;
  const pb::Payment& payment;
  std::string id;
  // Absent for a poll.
  std::optional<OperationKind> kind;
};

Outcome OutcomeOfRefund(const StripeRefund& refund);

}  // namespace oncepay
