// The transitions that callers ask for, as pure functions. observe.h has the processor's.

#pragma once

#include <string>
#include <string_view>

#include "domain/requests.h"
#include "domain/transition.h"
#include "payments/v1/payment_service.pb.h"

namespace oncepay {

// What the database knows of the ways in which some payments are to be paid.
struct KnownWays {
  CustomerHomes homes;
  SavedMethods methods;
};

// What it takes to begin a user's charge.
struct Charging {
  const std::string& user;
  const PaymentPolicy& policy;
  const Routing& routing;
  const KnownWays& known;
};

// Requests are normalized. These two give a payment that is PENDING, with the request's fields.
Transition Create(std::string id, const pb::CreatePaymentRequest& request);
absl::StatusOr<pb::Payment> WithMethod(pb::Payment payment,
                                       const pb::ConfirmPaymentRequest& request);

// Those of such a payment's customers whose `homes` could decide an account.
std::vector<std::string> CustomersToPlace(const pb::Payment& payment, std::string_view user,
                                          const Routing& routing);
// The saved methods among its ways to pay.
std::vector<std::string> SavedMethodsOf(const pb::Payment& payment);
// Begins the charge of what Create has made, if that has a payment method or a hosted page.
absl::Status ChargeAtOnce(Transition& created, const Charging& charging, bool in_batch);
absl::StatusOr<Transition> Confirm(pb::Payment payment, const pb::ConfirmPaymentRequest& request,
                                   const Charging& charging);
absl::StatusOr<Transition> Capture(pb::Payment payment, const pb::CapturePaymentRequest& request,
                                   const Routing& routing);

// `open` are the operations of the payment's attempts. The transition ends or replaces them.
absl::StatusOr<Transition> Cancel(pb::Payment payment, const Operations& open,
                                  const Routing& routing);
absl::StatusOr<Transition> StartRefund(pb::Payment payment, std::string id,
                                       const pb::CreateRefundRequest& request,
                                       std::string_view actor, const Routing& routing);

absl::Status ReferenceAlreadyUsed(std::string_view holder_id);

}  // namespace oncepay
