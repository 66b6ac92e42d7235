#include "support/adyen_book.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "support/stripe_form.h"

namespace oncepay::test {

HttpServer::Response AdyenBook::Apply(const AdyenRoute& route, const Json& body) {
  if (route.action == "payment_methods") return ListMethods(body);
  if (route.action == "payments") return Pay(body);
  if (route.action == "details") return Finish(body["details"]["redirectResult"]);
  if (route.action == "create_link") return CreateLink(body);
  if (IsAmong(route.action, "get_link expire_link")) return ReadOrExpireLink(route);
  if (route.action == "list_tokens") return ListTokens(body);
  if (route.action == "delete_token") return DeleteToken(route.id, body["shopperReference"]);
  if (route.action != "report") return Modify(route, body);
  if (!reports.contains(route.batch)) return {404, "Not Found"};
  return {200, reports[route.batch]};
}

HttpServer::Response AdyenBook::Modify(const AdyenRoute& route, const Json& body) {
  const bool is_technical = route.action == "technical_cancels";
  if (!is_technical && route.id.size() != 16)
    return AdyenError(422, "167", "Original pspReference required for this operation");
  Payment unknown{
      .psp = route.id, .reference = body.value("paymentReference", ""), .currency = "EUR"};
  // Of several with one reference, only the last is looked at.
  const auto namesakes = psps_by_reference.find(unknown.reference);
  const auto found =
      payments.find(namesakes == psps_by_reference.end() ? route.id : namesakes->second.back());
  Payment& payment = found == payments.end() ? unknown : found->second;
  const bool is_captured = payment.state == State::kCaptured;
  const Modification change = {
      NewPspReference(), body.value("reference", ""),
      body.value("/amount/value"_json_pointer, is_captured ? payment.captured : payment.amount)};
  const std::string currency = body.value("/amount/currency"_json_pointer, payment.currency);

  std::string failure;
  if (found == payments.end()) {
    failure = "Transaction not found";
  } else if (currency != payment.currency) {
    failure = "The currency is not that of the authorisation";
  } else if (route.action == "captures") {
    failure = std::exchange(refuses_next_capture, false) ? "Refused" : Capture(payment, change);
  } else if (route.action == "refunds" || (route.action == "reversals" && is_captured)) {
    failure = std::exchange(refuses_next_refund, false) ? "Refused" : Refund(payment, change);
  } else if (is_technical && absl::Now() - payment.authorised_at > absl::Hours(24)) {
    failure = "No authorisation in the last 24 hours";
  } else {
    failure = Cancel(payment);
  }
  static const std::map<std::string, std::string> event_codes = {
      {"captures", "CAPTURE"},
      {"cancels", "CANCELLATION"},
      {"refunds", "REFUND"},
      {"reversals", "CANCEL_OR_REFUND"},
      {"technical_cancels", "TECHNICAL_CANCEL"}};
  Json& item = Notify(payment, event_codes.at(route.action), change, failure);
  item["amount"]["currency"] = currency;
  if (is_technical) item["merchantReference"] = payment.reference;
  if (route.action == "reversals")
    item["additionalData"]["modification.action"] = is_captured ? "refund" : "cancel";

  Json answer = body;
  answer.erase("applicationInfo");
  answer["pspReference"] = change.psp;
  answer["status"] = "received";
  if (!is_technical) answer["paymentPspReference"] = route.id;
  return {201, answer.dump()};
}

std::string AdyenBook::Capture(Payment& payment, const Modification& capture) {
  if (payment.state != State::kAuthorised || capture.amount > payment.authorised)
    return "Insufficient balance on payment";
  payment.state = State::kCaptured;
  payment.capture = capture;
  payment.captured = capture.amount;
  payment.cancelled = payment.authorised - capture.amount;
  AdyenLine& line = Book(payment, "Settled", capture, 1);
  line.markup = capture.amount / 200;
  line.scheme_fees = capture.amount / 1000;
  line.interchange = capture.amount / 100;
  return "";
}

std::string AdyenBook::Refund(Payment& payment, const Modification& refund) {
  if (payment.state != State::kCaptured)
    return "Transaction hasn't been captured, refund not possible";
  if (refund.amount > payment.captured - payment.refunded - payment.charged_back)
    return "Insufficient balance on payment";
  payment.refunded += refund.amount;
  payment.refunds.push_back(refund);
  psp_by_refund[refund.psp] = payment.psp;
  Book(payment, "Refunded", refund, -1);
  return "";
}

std::string AdyenBook::Cancel(Payment& payment) {
  if (payment.state != State::kAuthorised) return "Insufficient balance on payment";
  payment.state = State::kCancelled;
  payment.cancelled = payment.authorised;
  return "";
}

void AdyenBook::ExpireHold(const std::string& psp) {
  Payment& payment = Expect(psp, State::kAuthorised);
  payment.state = State::kExpired;
  Notify(payment, "EXPIRE", {always_names_original ? NewPspReference() : psp, "", payment.amount});
}

void AdyenBook::FailCapture(const std::string& psp) {
  Payment& payment = Expect(psp, State::kCaptured);
  payment.state = State::kCaptureFailed;
  payment.captured = 0;
  payment.capture.is_undone = true;
  if (!Unbook(payment.capture)) Book(payment, "CaptureFailed", payment.capture, -1);
  Notify(payment, "CAPTURE_FAILED", payment.capture)["reason"] = "Capture Failed";
}

void AdyenBook::FailRefund(const std::string& psp) {
  UndoRefund(psp, "REFUND_FAILED", "RefundFailed");
}

void AdyenBook::ReverseRefund(const std::string& psp) {
  UndoRefund(psp, "REFUNDED_REVERSED", "RefundedReversed");
}

void AdyenBook::UndoRefund(const std::string& psp, const std::string& event_code,
                           const std::string& type) {
  Payment& payment = payments.at(payments.contains(psp) ? psp : psp_by_refund.at(psp));
  const auto refund =
      std::find_if(payment.refunds.rbegin(), payment.refunds.rend(), [&](const Modification& one) {
        return !one.is_undone && (psp == one.psp || psp == payment.psp);
      });
  if (refund == payment.refunds.rend()) throw std::runtime_error("no refund to undo: " + psp);
  refund->is_undone = true;
  payment.refunded -= refund->amount;
  if (event_code != "REFUND_FAILED" || !Unbook(*refund)) Book(payment, type, *refund, 1);
  Notify(payment, event_code, *refund);
}

std::string AdyenBook::CaptureInCustomerArea(const std::string& psp, int64_t amount) {
  Payment& payment = Expect(psp, State::kAuthorised);
  const Modification capture = {NewPspReference(), "", amount > 0 ? amount : payment.authorised};
  Notify(payment, "CAPTURE", capture, Capture(payment, capture));
  return capture.psp;
}

std::string AdyenBook::RefundInCustomerArea(const std::string& psp, int64_t amount) {
  Payment& payment = Expect(psp, State::kCaptured);
  const Modification refund = {NewPspReference(), "",
                               amount > 0 ? amount : payment.captured - payment.refunded};
  Notify(payment, "REFUND", refund, Refund(payment, refund));
  return refund.psp;
}

std::string AdyenBook::Dispute(const std::string& psp, const std::string& event_code,
                               int64_t amount, bool is_new) {
  Payment& payment = Expect(psp, State::kCaptured);
  if (is_new || payment.disputes.empty())
    payment.disputes.push_back({NewPspReference(), "", payment.captured});
  Modification& dispute = payment.disputes.back();
  if (amount > 0) dispute.amount = amount;
  if (event_code == "CHARGEBACK_REVERSED") {
    payment.charged_back -= dispute.amount;
    Book(payment, "ChargebackReversed", dispute, 1);
  } else if (IsAmong(event_code, "CHARGEBACK SECOND_CHARGEBACK")) {
    payment.charged_back += dispute.amount;
    Book(payment, event_code == "CHARGEBACK" ? "Chargeback" : "SecondChargeback", dispute, -1)
        .commission = 1500;
  }
  const bool names_only_payment =
      !always_names_original &&
      IsAmong(event_code,
              "CHARGEBACK_REVERSED SECOND_CHARGEBACK PREARBITRATION_WON PREARBITRATION_LOST");
  Json& item =
      Notify(payment, event_code, {names_only_payment ? psp : dispute.psp, "", dispute.amount});
  item["reason"] = "Cardholder Dispute";
  const bool is_visa = payment.method == "visa";
  // With the space that the spec's examples have.
  if (IsAmong(event_code, "NOTIFICATION_OF_CHARGEBACK CHARGEBACK SECOND_CHARGEBACK"))
    item["additionalData"] = {{"chargebackReasonCode", is_visa ? " 13.1" : " 4853"},
                              {"chargebackSchemeCode", is_visa ? "visa" : "mc"}};
  if (IsAmong(event_code, "NOTIFICATION_OF_CHARGEBACK CHARGEBACK")) {
    item["additionalData"]["defendable"] = "true";
    item["additionalData"]["defensePeriodEndsAt"] = absl::FormatTime(
        "%Y-%m-%dT%H:%M:%S%Ez", absl::Now() + absl::Hours(24 * 40), absl::FixedTimeZone(3600));
  }
  return dispute.psp;
}

int AdyenBook::CloseBatch() {
  ++last_batch;
  reports[last_batch] = SettleAdyenBatch(merchant, last_batch, lines);
  const std::string name = absl::StrCat("settlement_detail_report_batch_", last_batch, ".csv");
  Notify({.currency = "EUR"}, "REPORT_AVAILABLE", {name})["reason"] =
      absl::StrCat(origin, "/reports/download/MerchantAccount/", merchant, "/", name);
  return last_batch;
}

int AdyenBook::Count(State state) const {
  return static_cast<int>(std::ranges::count_if(
      payments, [state](const auto& entry) { return entry.second.state == state; }));
}

bool AdyenBook::Unbook(const Modification& change) {
  return std::erase_if(lines,
                       [&](const AdyenLine& line) { return line.modification == change.psp; }) > 0;
}

AdyenLine& AdyenBook::Book(const Payment& payment, const std::string& type,
                           const Modification& change, int sign) {
  return lines.emplace_back(AdyenLine{type, payment.currency, sign * change.amount, change.psp,
                                      change.reference, payment.psp, payment.reference,
                                      payment.method});
}

AdyenBook::Json& AdyenBook::Notify(const Payment& payment, const std::string& event_code,
                                   const Modification& change, const std::string& failure) {
  const bool shows_payments = hides_modification_references || change.reference.empty();
  Json item = {{"eventCode", event_code},
               {"eventDate",
                absl::FormatTime("%Y-%m-%dT%H:%M:%S%Ez", absl::Now(), absl::FixedTimeZone(3600))},
               {"merchantAccountCode", merchant},
               {"pspReference", change.psp},
               {"merchantReference", shows_payments ? payment.reference : change.reference},
               {"amount", {{"currency", payment.currency}, {"value", change.amount}}},
               {"success", failure.empty() ? "true" : "false"},
               {"reason", failure}};
  if (!payment.psp.empty() && payment.psp != change.psp) item["originalReference"] = payment.psp;
  if (!payment.method.empty()) item["paymentMethod"] = payment.method;
  return webhooks.emplace_back(std::move(item));
}

AdyenBook::Payment& AdyenBook::Expect(const std::string& psp, State state) {
  if (!payments.contains(psp) || payments[psp].state != state)
    throw std::runtime_error("Adyen has no such payment in that state: " + psp);
  return payments[psp];
}

}  // namespace oncepay::test
