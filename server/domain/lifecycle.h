// The transitions that callers ask for, as pure functions. observe.h has the processor's.

#pragma once

#include <string>
#include <string_view>

#include "domain/step.h"
#include "payments/v1/payment_service.pb.h"

namespace oncepay {

// Requests are normalized. `processor` is this replica's, and empty if it has none.
Step Create(std::string id, const pb::CreatePaymentRequest& request, std::string_view processor);
absl::StatusOr<Step> Confirm(pb::Payment payment, const pb::ConfirmPaymentRequest& request,
                             std::string_view processor);
absl::StatusOr<Step> Capture(pb::Payment payment, const pb::CapturePaymentRequest& request,
                             std::string_view processor);
absl::StatusOr<Step> Cancel(pb::Payment payment, std::string_view processor);
absl::StatusOr<Step> StartRefund(pb::Payment payment, std::string id,
                                 const pb::CreateRefundRequest& request, std::string_view actor,
                                 std::string_view processor);

absl::Status NoProcessor();
absl::Status ReferenceAlreadyUsed(std::string_view holder_id);

}  // namespace oncepay
