#include "payments/rows.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "payments/payments_sql.h"

namespace oncepay {

std::string WithColumns(std::string_view sql) {
  return absl::StrReplaceAll(sql, {{"$payment", payments_sql::kPaymentColumns},
                                   {"$refund", payments_sql::kRefundColumns}});
}

pb::Payment ReadPayment(const Row& row, size_t first_column) {
  size_t column = first_column;
  pb::Payment payment;
  payment.set_id(row.Text(column++));
  payment.set_amount(row.Int(column++));
  payment.set_currency(row.Text(column++));
  payment.set_description(row.Text(column++));
  if (const std::string_view text = row.Text(column++); !text.empty()) {
    const auto metadata = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    for (const auto& [name, value] : metadata.items()) {
      if (value.is_string()) (*payment.mutable_metadata())[name] = value.get<std::string>();
    }
  }
  payment.set_reference(row.Text(column++));
  if (pb::PaymentStatus status{};
      pb::PaymentStatus_Parse(absl::StrCat("PAYMENT_STATUS_", row.Text(column++)), &status))
    payment.set_status(status);
  payment.set_captured_amount(row.Int(column++));
  payment.set_refunded_amount(row.Int(column++));
  payment.set_pending_refund_amount(row.Int(column++));
  payment.set_failure_code(row.Text(column++));
  payment.set_processor(row.Text(column++));
  payment.set_processor_reference(row.Text(column++));
  *payment.mutable_create_time() = ToTimestamp(row.Time(column++));
  *payment.mutable_update_time() = ToTimestamp(row.Time(column++));
  payment.set_capture_method(row.Bool(column++) ? pb::CAPTURE_METHOD_MANUAL
                                                : pb::CAPTURE_METHOD_AUTOMATIC);
  payment.set_payment_method(row.Text(column++));
  payment.set_customer(row.Text(column++));
  return payment;
}

pb::Refund ReadRefund(const Row& row, size_t first_column) {
  size_t column = first_column;
  pb::Refund refund;
  refund.set_id(row.Text(column++));
  refund.set_payment_id(row.Text(column++));
  refund.set_amount(row.Int(column++));
  refund.set_currency(row.Text(column++));
  refund.set_reference(row.Text(column++));
  if (pb::RefundStatus status{};
      pb::RefundStatus_Parse(absl::StrCat("REFUND_STATUS_", row.Text(column++)), &status))
    refund.set_status(status);
  *refund.mutable_create_time() = ToTimestamp(row.Time(column++));
  *refund.mutable_update_time() = ToTimestamp(row.Time(column++));
  refund.set_failure_code(row.Text(column++));
  refund.set_processor_reference(row.Text(column++));
  return refund;
}

std::string MetadataToJson(const google::protobuf::Map<std::string, std::string>& metadata) {
  if (metadata.empty()) return "";
  nlohmann::json json;
  for (const auto& [name, value] : metadata) json[name] = value;
  return json.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

}  // namespace oncepay
