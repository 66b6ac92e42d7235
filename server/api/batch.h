#pragma once

#include "api/unary.h"
#include "payments/v1/payment_service.pb.h"

namespace oncepay {

Reactor* ServeBatch(const Backend& backend, Context* context,
                    const pb::BatchCreatePaymentsRequest* request,
                    pb::BatchCreatePaymentsResponse* response);

}  // namespace oncepay
