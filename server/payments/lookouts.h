#pragma once

#include "postgres/lookout.h"

namespace oncepay {

// Their subjects are ids. A wait for one that names nothing is over at once.
struct PaymentLookouts {
  explicit PaymentLookouts(Pool& pool);

  void Wake();
  void Drain();

  // Until a payment is not PROCESSING; is neither that nor REQUIRES_ACTION; a refund not
  // PROCESSING.
  Lookout settled;
  Lookout past_action;
  Lookout refund_settled;
};

}  // namespace oncepay
