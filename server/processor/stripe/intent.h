#pragma once

#include "processor/stripe/client.h"

namespace oncepay {

// A payment's PaymentIntent. Only `canceled` ends one: after a decline, whoever holds its client
// secret can pay it again. So no failure is reported before the intent has been canceled.
struct StripeIntent {
  StripeAnswer Get() const;
  // Under a new key each time: it is harmless twice, and an old key may be stuck on an error.
  StripeAnswer Cancel(Form form = {}) const;

  // What an answer that holds the intent means. `refusal` counts only if the intent is not where
  // the operation meant to take it.
  Report Conclude(const StripeAnswer& answer, const StripeFailure& refusal = {}) const;
  // Fails the payment, unless the payer has been quicker.
  Report Abandon(const StripeFailure& failure) const;

  static bool IsAbandoned(const StripeObject& intent);

  const StripeClient& client;
  const pb::Payment& payment;
  std::string id;
  // Absent for a look.
  std::optional<OperationKind> kind;
  absl::Duration action_timeout;
};

Outcome OutcomeOfRefund(const StripeObject& refund);

}  // namespace oncepay
