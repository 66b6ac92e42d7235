// Validation. Each Normalize makes equal requests equal field by field, and lists the faults that
// no setting could excuse. Stored requests are compared with its output, so it must stay stable.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/errors.h"
#include "domain/resources.h"
#include "domain/routing.h"
#include "payments/v1/order_service.pb.h"
#include "payments/v1/payment_service.pb.h"

namespace oncepay {

// Settings that may change between a call and its retry.
struct PaymentPolicy {
  // The operator's. Empty: callers must name one.
  std::optional<std::string> default_currency;
  int64_t max_amount = 0;

  // For a payer who waits, and for a renewal or a batch's item.
  absl::Duration charge_timeout;
  absl::Duration background_charge_timeout;
  // The accounts as they are now.
  std::function<std::shared_ptr<const Routing>()> routing;
};

Violations Normalize(pb::CreatePaymentRequest& request);
Violations Normalize(pb::ConfirmPaymentRequest& request);
Violations Normalize(pb::CapturePaymentRequest& request);
Violations Normalize(pb::CancelPaymentRequest& request);
Violations Normalize(pb::CreateRefundRequest& request);

Violations Normalize(pb::CreateOrderRequest& request);

// For a payment that a confirm has added to: the fields that do not go together.
Violations CheckCombination(const pb::Payment& payment);

// UNKNOWN_FIELD if a mutation, or a message within it, has a field of a later release.
absl::Status CheckKnownFields(const google::protobuf::Message& request);
// The same, but not for the messages within it.
absl::Status CheckOwnFields(const google::protobuf::Message& request);

void NormalizeId(std::string_view field, std::string& id, Violations& violations);
// For a filter. A blank one is refused, since taking it for none would select everything.
void NormalizeOptionalId(std::string_view field, std::string& id, Violations& violations);
// Names of accounts are in lower case. It may be absent.
void NormalizeAccount(std::string_view field, std::string& name, Violations& violations);
// The number of resources that a page may have.
int PageSize(int requested, Violations& violations);
void CheckReference(std::string_view reference, Violations& violations);
void CheckMetadata(const MetadataMap& metadata, Violations& violations);

// For a request that names none. Empty if it must.
std::string DefaultCurrency(const pb::CreatePaymentRequest& request, const PaymentPolicy& policy,
                            std::string_view user);

// Why `policy` refuses a normalized request, listed together with `violations`; or OK.
absl::Status CheckPolicy(const pb::CreatePaymentRequest& request, const PaymentPolicy& policy,
                         Violations violations);

}  // namespace oncepay
