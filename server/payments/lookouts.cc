#include "payments/lookouts.h"

#include "payments/payments_sql.h"

namespace oncepay {

PaymentLookouts::PaymentLookouts(Pool& pool)
    : settled(pool, payments_sql::kPaymentSettled),
      past_action(pool, payments_sql::kPaymentPastAction),
      refund_settled(pool, payments_sql::kRefundSettled) {}

void PaymentLookouts::Wake() {
  for (Lookout* lookout : {&settled, &past_action, &refund_settled}) lookout->Wake();
}

void PaymentLookouts::Drain() {
  for (Lookout* lookout : {&settled, &past_action, &refund_settled}) lookout->Drain();
}

}  // namespace oncepay
