// What RedactPayment erases, and when it may.
#pragma once

#include <string>
#include <vector>

#include "domain/resources.h"

namespace oncepay {

// PAYMENT_HAS_OPEN_WORK while the processor may still need the payment's text, or add to it.
absl::Status CheckRedactable(const pb::Payment& payment, bool has_processing_refund);

// Clears a payment, a refund or a request for one of them. Returns the fields that held something.
std::vector<std::string> ErasePersonalFields(google::protobuf::Message& message);

}  // namespace oncepay
