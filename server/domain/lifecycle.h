// The transitions that callers ask for, as pure functions. observe.h has the processor's.

#pragma once

#include <string>
#include <string_view>

#include "domain/requests.h"
#include "domain/transition.h"
#include "payments/v1/payment_service.pb.h"

namespace oncepay {

// Requests are normalized. `processor` is this replica's, and empty if it has none.
Transition Create(std::string id, const pb::CreatePaymentRequest& request,
                  const PaymentPolicy& policy, bool in_batch);
absl::StatusOr<Transition> Confirm(pb::Payment payment, const pb::ConfirmPaymentRequest& request,
                                   const PaymentPolicy& policy);
absl::StatusOr<Transition> Capture(pb::Payment payment, const pb::CapturePaymentRequest& request,
                                   std::string_view processor);

// `open` is the payment's operation. The transition ends or replaces it.
absl::StatusOr<Transition> Cancel(pb::Payment payment, const std::optional<Operation>& open,
                                  std::string_view processor);
absl::StatusOr<Transition> StartRefund(pb::Payment payment, std::string id,
                                       const pb::CreateRefundRequest& request,
                                       std::string_view actor, std::string_view processor);

absl::Status NoProcessor();
absl::Status ReferenceAlreadyUsed(std::string_view holder_id);

}  // namespace oncepay
