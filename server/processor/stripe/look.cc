#include "processor/stripe/look.h"

#include "absl/status/status_macros.h"
#include "processor/stripe/intent.h"
#include "processor/stripe/lines.h"

namespace oncepay {
namespace {

absl::StatusOr<int64_t> AmountOf(const StripeObject& object, const pb::Payment& payment) {
  const int64_t amount = FromStripeAmount(object.amount, payment.currency()).value_or(0);
  if (amount > 0 && !object.id.empty()) return amount;
  return absl::UnavailableError("a refund or a dispute has no id, or an amount that does not fit");
}

// A status that Stripe adds later counts as open, which keeps its amount from being refunded.
pb::DisputeStatus DisputeStatusOf(std::string_view status) {
  if (status == "won") return pb::DISPUTE_STATUS_WON;
  if (status == "lost") return pb::DISPUTE_STATUS_LOST;
  return status == "warning_closed" || status == "prevented" ? pb::DISPUTE_STATUS_CLOSED
                                                             : pb::DISPUTE_STATUS_OPEN;
}

// Older clients of Stripe release what they do not capture by a refund, which returns no money.
bool IsReleaseOfHold(const StripeObject& refund) {
  return std::ranges::any_of(refund.lines, [](const StripeObject& transaction) {
    return transaction.line.category == "partial_capture_reversal";
  });
}

absl::Status AddRefunds(const StripeClient& client, const PaymentRecords& records,
                        Observation& seen) {
  const pb::Payment& payment = records.payment;
  const std::string& intent = payment.processor_reference();
  ABSL_ASSIGN_OR_RETURN(const auto refunds, payment.captured_amount() < payment.amount()
                                                ? ListRefundsWithLines(client, intent)
                                                : client.ListOf("refunds", intent));
  for (const StripeObject& refund : std::views::reverse(refunds)) {
    ABSL_ASSIGN_OR_RETURN(const int64_t amount, AmountOf(refund, payment));
    if (!IsReleaseOfHold(refund)) {
      seen.refunds.push_back({OutcomeOfRefund(refund), refund.local_id, amount});
    } else if (std::ranges::count(records.refunds, refund.id, &pb::Refund::processor_reference) >
               0) {
      seen.refunds.push_back({{Outcome::State::kFailed, 0, "not_a_refund", refund.id,
                               "This only released the part of the hold that was not captured."},
                              "",
                              amount});
    }
  }
  return absl::OkStatus();
}

absl::Status AddDisputes(const StripeClient& client, const pb::Payment& payment,
                         Observation& seen) {
  ABSL_ASSIGN_OR_RETURN(const auto disputes,
                        client.ListOf("disputes", payment.processor_reference()));
  for (const StripeObject& theirs : std::views::reverse(disputes)) {
    ABSL_ASSIGN_OR_RETURN(const int64_t amount, AmountOf(theirs, payment));
    pb::Dispute& dispute = seen.disputes.emplace_back();
    dispute.set_processor_reference(theirs.id);
    dispute.set_amount(amount);
    dispute.set_reason(theirs.reason);
    dispute.set_status(DisputeStatusOf(theirs.status));
    dispute.set_inquiry(theirs.status.starts_with("warning_"));
    if (theirs.due > 0) dispute.mutable_evidence_due_time()->set_seconds(theirs.due);
    dispute.set_currency(payment.currency());
    ABSL_ASSIGN_OR_RETURN(const std::vector<StatementLine> lines, ToLines(theirs.lines));
    dispute.set_withdrawn_amount(WithdrawnBy(dispute, lines));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Observation> LookAtStripe(const StripeClient& client,
                                         const PaymentRecords& records) {
  const pb::Payment& payment = records.payment;
  Observation seen;
  if (payment.status() == pb::PAYMENT_STATUS_SUCCEEDED) {
    ABSL_RETURN_IF_ERROR(AddRefunds(client, records, seen));
    ABSL_RETURN_IF_ERROR(AddDisputes(client, payment, seen));
    return seen;
  }
  const StripeIntent intent{client, payment, payment.processor_reference()};
  Report report = intent.Conclude(intent.Get());
  if (const auto* unknown = std::get_if<Unknown>(&report))
    return absl::UnavailableError(unknown->cause);
  Outcome& outcome = seen.payment.emplace(std::get<Outcome>(std::move(report)));
  const bool has_ended = payment.status() == pb::PAYMENT_STATUS_FAILED ||
                         payment.status() == pb::PAYMENT_STATUS_CANCELED;
  // Its refunds and disputes come in a look of their own, which no payer waits for.
  if (outcome.state == Outcome::State::kSucceeded && !has_ended)
    outcome.look_again = absl::ZeroDuration();
  return seen;
}

}  // namespace oncepay
