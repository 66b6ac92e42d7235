#include "domain/redaction.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace oncepay {

absl::Status CheckRedactable(const pb::Payment& payment, bool has_processing_refund) {
  const bool is_open = payment.status() == pb::PAYMENT_STATUS_PROCESSING ||
                       payment.status() == pb::PAYMENT_STATUS_REQUIRES_ACTION;
  if (!is_open && !has_processing_refund) return absl::OkStatus();
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "PAYMENT_HAS_OPEN_WORK",
      absl::StrCat(is_open ? absl::StrCat("This payment is ", NameOf(payment.status()))
                           : "A refund of this payment is PROCESSING",
                   ". Redact the payment once that has ended."),
      {{"status", pb::PaymentStatus_Name(payment.status())}});
}

std::vector<std::string> ErasePersonalFields(google::protobuf::Message& message) {
  // {{payments/redact_rows}} has the same. A processor's message can quote the customer.
  constexpr auto kPersonal = std::to_array<std::string_view>(
      {"description", "metadata", "customer", "payment_method", "return_url", "failure_message",
       "reason", "fallbacks", "payer", "method_summary", "saved_method"});
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  std::vector<std::string> erased;
  if (auto* payment = google::protobuf::DynamicCastMessage<pb::Payment>(&message)) {
    for (pb::Attempt& attempt : *payment->mutable_attempts()) ErasePersonalFields(attempt);
  }
  for (const auto* field : fields) {
    if (std::ranges::count(kPersonal, field->name()) == 0) continue;
    message.GetReflection()->ClearField(&message, field);
    erased.emplace_back(field->name());
  }
  return erased;
}

}  // namespace oncepay
