#pragma once

#include "api/unary.h"

namespace oncepay {

void ServeBatch(OwnedCall call, const pb::BatchCreatePaymentsRequest& request,
                pb::BatchCreatePaymentsResponse* response);

}  // namespace oncepay
