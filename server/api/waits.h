#pragma once

#include "api/call.h"

namespace oncepay {

void ServeWaitPayment(OwnedCall call, const pb::WaitPaymentRequest& request, pb::Payment* response);
void ServeWaitRefund(OwnedCall call, const pb::WaitRefundRequest& request, pb::Refund* response);

}  // namespace oncepay
