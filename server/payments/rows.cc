#include "payments/rows.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "payments/payments_sql.h"

namespace oncepay {
namespace {

template <typename Resource>
void ReadMetadata(const Row& row, Resource& resource) {
  const std::optional<std::string_view> text = row.TextOrNull("metadata");
  if (!text) return;
  const auto metadata = nlohmann::json::parse(*text, nullptr, /*allow_exceptions=*/false);
  if (!metadata.is_object()) throw UnreadableRow("metadata", "is not an object");
  for (const auto& [name, value] : metadata.items()) {
    if (!value.is_string()) throw UnreadableRow("metadata", "has a value that is not text");
    (*resource.mutable_metadata())[name] = value.template get<std::string>();
  }
}

template <typename Status>
Status ReadStatus(const Row& row, std::string_view prefix,
                  bool (*parse)(std::string_view, Status*)) {
  if (Status status{}; parse(absl::StrCat(prefix, row.Text("status")), &status)) return status;
  throw UnreadableRow("status", "has a value that this release does not know");
}

absl::StatusOr<Holders> FindHolders(Session& session, std::string_view statement,
                                    const std::vector<OwnedId>& references) {
  Holders holders;
  if (references.empty()) return holders;
  ABSL_RETURN_IF_ERROR(session.Run(statement, Wanted(references), [&](const Row& row) {
    holders[references[row.Index(references.size())]] = row.Text("id");
  }));
  return holders;
}

}  // namespace

Params Wanted(const std::vector<OwnedId>& ids) {
  Params params;
  params.SetTable("wanted", ids, Column("user_id", &OwnedId::first),
                  Column("id", &OwnedId::second));
  return params;
}

Params Wanted(const std::vector<OwnedId>& ids, const std::vector<size_t>& indexes) {
  std::vector<OwnedId> some;
  some.reserve(indexes.size());
  for (const size_t index : indexes) some.push_back(ids[index]);
  return Wanted(some);
}

pb::Payment ReadPayment(const Row& row) {
  pb::Payment payment;
  payment.set_id(row.Text("id"));
  payment.set_amount(row.Int("amount"));
  payment.set_currency(row.Text("currency"));
  payment.set_description(row.Text("description"));
  ReadMetadata(row, payment);
  payment.set_reference(row.TextOrNull("reference").value_or(""));
  payment.set_status(ReadStatus(row, "PAYMENT_STATUS_", pb::PaymentStatus_Parse));
  payment.set_captured_amount(row.Int("captured_amount"));
  payment.set_refunded_amount(row.Int("refunded_amount"));
  payment.set_pending_refund_amount(row.Int("pending_refund_amount"));
  payment.set_failure_code(row.Text("failure_code"));
  payment.set_processor(row.Text("processor"));
  payment.set_processor_reference(row.Text("processor_reference"));
  *payment.mutable_create_time() = ToTimestamp(row.Time("created_at"));
  *payment.mutable_update_time() = ToTimestamp(row.Time("updated_at"));
  payment.set_capture_method(row.Bool("manual_capture") ? pb::CAPTURE_METHOD_MANUAL
                                                        : pb::CAPTURE_METHOD_AUTOMATIC);
  payment.set_payment_method(row.Text("payment_method"));
  payment.set_customer(row.Text("customer"));
  payment.set_disputed_amount(row.Int("disputed_amount"));
  payment.set_failure_message(row.Text("failure_message"));
  payment.set_return_url(row.Text("return_url"));
  payment.set_off_session(row.Bool("off_session"));
  if (const auto time = row.TimeOrNull("redacted_at"))
    *payment.mutable_redact_time() = ToTimestamp(*time);
  if (const auto url = row.TextOrNull("action_url")) {
    payment.mutable_next_action()->set_redirect_url(*url);
    *payment.mutable_next_action()->mutable_expire_time() =
        ToTimestamp(row.Time("action_expires_at"));
  }
  if (const auto time = row.TimeOrNull("captured_at"))
    *payment.mutable_capture_time() = ToTimestamp(*time);
  if (const auto time = row.TimeOrNull("capture_expires_at"); time && !payment.has_capture_time())
    *payment.mutable_capture_expire_time() = ToTimestamp(*time);
  if (const auto time = row.TimeOrNull("charge_expires_at"))
    *payment.mutable_charge_expire_time() = ToTimestamp(*time);
  return payment;
}

pb::Refund ReadRefund(const Row& row) {
  pb::Refund refund;
  refund.set_id(row.Text("id"));
  refund.set_payment_id(row.Text("payment_id"));
  refund.set_amount(row.Int("amount"));
  refund.set_currency(row.Text("currency"));
  refund.set_reference(row.TextOrNull("reference").value_or(""));
  refund.set_status(ReadStatus(row, "REFUND_STATUS_", pb::RefundStatus_Parse));
  *refund.mutable_create_time() = ToTimestamp(row.Time("created_at"));
  *refund.mutable_update_time() = ToTimestamp(row.Time("updated_at"));
  refund.set_failure_code(row.Text("failure_code"));
  refund.set_processor_reference(row.Text("processor_reference"));
  refund.set_failure_message(row.Text("failure_message"));
  refund.set_external(row.Bool("external"));
  refund.set_reason(row.Text("reason"));
  ReadMetadata(row, refund);
  refund.set_actor(row.Text("actor"));
  return refund;
}

pb::Dispute ReadDispute(const Row& row) {
  pb::Dispute dispute;
  dispute.set_id(row.Text("id"));
  dispute.set_payment_id(row.Text("payment_id"));
  dispute.set_amount(row.Int("amount"));
  dispute.set_withdrawn_amount(row.Int("withdrawn_amount"));
  dispute.set_currency(row.Text("currency"));
  dispute.set_reason(row.Text("reason"));
  dispute.set_status(ReadStatus(row, "DISPUTE_STATUS_", pb::DisputeStatus_Parse));
  dispute.set_inquiry(row.Bool("inquiry"));
  if (row.TextOrNull("evidence_due_at"))
    *dispute.mutable_evidence_due_time() = ToTimestamp(row.Time("evidence_due_at"));
  dispute.set_processor_reference(row.Text("processor_reference"));
  *dispute.mutable_create_time() = ToTimestamp(row.Time("created_at"));
  *dispute.mutable_update_time() = ToTimestamp(row.Time("updated_at"));
  return dispute;
}

OperationKind ReadOperationKind(const Row& row) {
  if (const auto kind = OperationKindNamed(row.Text("kind"))) return *kind;
  throw UnreadableRow("kind", "has a value that this release does not know");
}

std::string ToJsonObject(const MetadataMap& metadata) {
  nlohmann::json json;
  for (const auto& [name, value] : metadata) json[name] = value;
  return json.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

absl::StatusOr<Holders> FindPaymentHolders(Session& session,
                                           const std::vector<OwnedId>& references) {
  return FindHolders(session, payments_sql::kPaymentHolders, references);
}

absl::StatusOr<Holders> FindRefundHolders(Session& session,
                                          const std::vector<OwnedId>& references) {
  return FindHolders(session, payments_sql::kRefundHolders, references);
}

}  // namespace oncepay
