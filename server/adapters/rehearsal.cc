#include "adapters/rehearsal.h"

#include "absl/strings/str_format.h"

namespace oncepay {
namespace {

constexpr absl::Duration kTimeout = absl::Seconds(20);
constexpr int kMostTries = 3;

}  // namespace

pb::Payment Rehearsal::NewPayment(std::string_view method) {
  pb::Payment payment;
  payment.set_id(NewId("pay_"));
  payment.set_amount(1000);
  payment.set_currency("USD");
  payment.set_description(kDescription);
  payment.set_payment_method(method);
  return payment;
}

Context Rehearsal::NewContext() {
  return {credentials_,
          http_,
          throttle_,
          Throttle::Rank::kCheckout,
          absl::Now() + kTimeout,
          health_,
          "",
          kTimeout,
          "",
          customer_name_};
}

absl::StatusOr<Outcome> Rehearsal::Send(Operation operation, const pb::Payment& payment) {
  for (operation.tries = 1;; ++operation.tries) {
    const Report report =
        BlockOn(adapter_.Send(NewContext(), operation, AttemptOf(payment, 0, operation), payment));
    if (const auto* outcome = std::get_if<Outcome>(&report)) return *outcome;
    if (const auto* progress = std::get_if<Progress>(&report)) {
      operation.reference = progress->reference;
      operation.tries = 0;
    } else if (operation.tries == kMostTries) {
      return absl::UnavailableError(std::get<Unknown>(report).cause);
    }
  }
}

absl::Status Rehearsal::Rehearse(std::string_view step, OperationKind kind, pb::Payment& payment,
                                 Outcome::State expected, std::string_view failure_code,
                                 int64_t amount) {
  const bool is_refund = kind == OperationKind::kRefund;
  const absl::StatusOr<Outcome> outcome =
      Send({.kind = kind,
            .amount = amount,
            .id = NewId("op_"),
            .resource_id = is_refund ? NewId("ref_") : payment.id()},
           payment);
  if (!outcome.ok()) return Say(step, outcome.status());
  const bool is_right = outcome->state == expected
                            ? outcome->failure_code == failure_code
                            : is_refund && outcome->state == Outcome::State::kWaiting;
  if (!is_right) {
    return Say(
        step, absl::UnknownError(absl::StrCat("it did not end as it should ", outcome->failure_code,
                                              " ", outcome->failure_message)));
  }
  if (kind == OperationKind::kCharge) {
    payment.set_processor_reference(outcome->processor_reference);
    payment.set_page_reference(outcome->page);
    method_ = outcome->method;
  }
  return Say(step, absl::OkStatus(), outcome->processor_reference + outcome->page);
}

absl::Status Rehearsal::RehearsePages(Outcome::State closed) {
  for (const int64_t amount : {1000, 0}) {
    pb::Payment payment = NewPayment("");
    payment.set_amount(amount);
    payment.set_verify_only(amount == 0);
    payment.set_hosted_page(true);
    payment.set_save_payment_method(true);
    payment.set_return_url("https://shop.example/return");
    ABSL_RETURN_IF_ERROR(
        Rehearse("page", OperationKind::kCharge, payment, Outcome::State::kNeedsPayer, "", amount));
    ABSL_RETURN_IF_ERROR(Rehearse("close", OperationKind::kCancel, payment,
                                  amount == 0 ? Outcome::State::kCanceled : closed, "", amount));
  }
  return absl::OkStatus();
}

void Rehearsal::Print(std::string_view step, std::string_view result, std::string_view detail) {
  out_ << absl::StripTrailingAsciiWhitespace(absl::StrFormat("%-12s %s %s", step, result, detail))
       << '\n'
       << std::flush;
}

absl::Status Rehearsal::Say(std::string_view step, const absl::Status& status,
                            std::string_view id) {
  Print(step, status.ok() ? "ok" : "FAILED", id);
  return status.ok() ? status : absl::UnknownError(absl::StrCat(step, ": ", status.message()));
}

}  // namespace oncepay
