#include "adapters/stripe/read.h"

#include <ranges>

#include "adapters/stripe/lines.h"
#include "adapters/stripe/page.h"

namespace oncepay {
namespace {

absl::StatusOr<int64_t> AmountOf(const auto& object, const pb::Payment& payment) {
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

absl::Status AddRefunds(const std::vector<StripeRefund>& refunds, const PaymentRecords& records,
                        Observation& seen) {
  for (const StripeRefund& refund : std::views::reverse(refunds)) {
    ABSL_ASSIGN_OR_RETURN(const int64_t amount, AmountOf(refund, records.payment));
    // Older clients of Stripe release what they do not capture by a refund, which returns no money.
    if (std::ranges::count(refund.transactions, "partial_capture_reversal",
                           &StripeTransaction::category) == 0) {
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

absl::Status AddDisputes(const std::vector<StripeDispute>& disputes, const pb::Payment& payment,
                         Observation& seen) {
  for (const StripeDispute& theirs : std::views::reverse(disputes)) {
    ABSL_ASSIGN_OR_RETURN(const int64_t amount, AmountOf(theirs, payment));
    pb::Dispute& dispute = seen.disputes.emplace_back();
    dispute.set_processor_reference(theirs.id);
    dispute.set_amount(amount);
    dispute.set_reason(theirs.reason);
    dispute.set_status(DisputeStatusOf(theirs.status));
    dispute.set_inquiry(theirs.status.starts_with("warning_"));
    if (theirs.evidence_due_by > 0)
      dispute.mutable_evidence_due_time()->set_seconds(theirs.evidence_due_by);
    dispute.set_currency(payment.currency());
    ABSL_ASSIGN_OR_RETURN(const std::vector<StatementLine> lines, ToLines(theirs.transactions));
    dispute.set_withdrawn_amount(WithdrawnBy(dispute, lines));
  }
  return absl::OkStatus();
}

}  // namespace

Task<absl::StatusOr<Observation>> ReadAtStripe(const Context& context,
                                               const PaymentRecords& records) {
  const pb::Payment& payment = records.payment;
  const IntentAtStripe intent{context, payment, payment.processor_reference()};
  Observation seen;
  if (payment.status() != pb::PAYMENT_STATUS_SUCCEEDED) {
    Report report;
    if (payment.hosted_page()) {
      report = co_await SettleStripePage(intent);
    } else {
      report = co_await intent.Conclude(co_await intent.Get());
    }
    if (const auto* unknown = std::get_if<Unknown>(&report))
      co_return absl::UnavailableError(unknown->cause);
    seen.payment = std::get<Outcome>(report);
    co_return seen;
  }
  if (payment.verify_only()) co_return seen;
  const bool is_partial = payment.captured_amount() < payment.amount();
  CO_ASSIGN_OR_RETURN(refunds,
                      co_await ListStripeRefunds(context, intent.id, /*with_lines=*/is_partial));
  CO_RETURN_IF_ERROR(AddRefunds(refunds, records, seen));
  CO_ASSIGN_OR_RETURN(
      disputes, co_await ListAtStripe<StripeDispute>(
                    context, StripeRequest("GET", "disputes").With("payment_intent", intent.id)));
  CO_RETURN_IF_ERROR(AddDisputes(disputes, payment, seen));
  co_return seen;
}

}  // namespace oncepay
