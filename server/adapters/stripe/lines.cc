
#include "adapters/stripe/lines.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace oncepay {
namespace {

using Category = std::pair<std::string_view, std::string_view>;

// By reporting_category. A partial capture can be booked in full, and the rest then reversed.
constexpr auto kKinds = std::to_array<Category>({{"charge", "charge"},
                                                 {"charge_failure", "charge"},
                                                 {"partial_capture_reversal", "charge"},
                                                 {"refund", "refund"},
                                                 {"refund_failure", "refund_failure"},
                                                 {"dispute", "dispute"},
                                                 {"dispute_reversal", "dispute_reversal"},
                                                 {"fee", kFee},
                                                 {"tax", kFee},
                                                 {"network_cost", kFee},
                                                 {"contribution", kFee},
                                                 {"risk_reserved_funds", kReserve},
                                                 {"connect_reserved_funds", kReserve},
                                                 {"payout_minimum_balance_hold", kReserve},
                                                 {"payout_minimum_balance_release", kReserve},
                                                 {"topup", kTransfer},
                                                 {"topup_reversal", kTransfer},
                                                 {"transfer", kTransfer},
                                                 {"transfer_reversal", kTransfer},
                                                 {"financing_paydown", kTransfer},
                                                 {"financing_payout", kTransfer},
                                                 {"payout", kPayout},
                                                 {"payout_reversal", kPayoutFailure}});

int64_t InMinorUnits(int64_t amount, std::string_view currency) {
  const int64_t size = amount < 0 ? -std::max(amount, -INT64_MAX) : amount;
  // Only a fee can hold a fraction of a unit that has none, and that is cut off.
  const int64_t units = FromStripeAmount(size, currency).value_or(size / 100);
  return amount < 0 ? -units : units;
}

absl::StatusOr<StatementLine> ToLine(const StripeTransaction& theirs) {
  if (theirs.id.empty() || theirs.currency.size() != 3 || theirs.created == 0)
    return absl::UnavailableError("a balance transaction lacks its id, its currency or its time");
  StatementLine line{{}, theirs.intent_id, InMinorUnits(theirs.gross, theirs.currency)};
  pb::Settlement& shown = line.shown;
  shown.set_id(theirs.id);
  const auto* kind = std::ranges::find(kKinds, theirs.category, &Category::first);
  shown.set_kind(kind == kKinds.end() ? "other" : kind->second);
  // Stripe keeps adding categories for the account's own affairs. An adjustment needs a person.
  line.is_routine = kind == kKinds.end() ? theirs.intent_id.empty() && !theirs.category.empty() &&
                                               theirs.category != "other_adjustment"
                                         : kind->second == kFee || kind->second == kReserve ||
                                               kind->second == kTransfer;
  shown.set_gross_amount(line.moved);
  shown.set_fee_amount(InMinorUnits(theirs.fee, theirs.currency));
  shown.set_net_amount(InMinorUnits(theirs.net, theirs.currency));
  shown.set_currency(theirs.currency);
  shown.set_processor_reference(theirs.source_id);
  shown.mutable_create_time()->set_seconds(theirs.created);
  // No rate is applied: the source says what it was before Stripe converted it.
  if (!theirs.source_currency.empty() && theirs.source_currency != theirs.currency) {
    const bool counts = theirs.gross != 0 && theirs.category != "partial_capture_reversal";
    line.moved = InMinorUnits(counts ? theirs.source_amount : 0, theirs.source_currency) *
                 (theirs.gross < 0 ? -1 : 1);
  }
  return line;
}

StripeRequest TransactionsWith(const char* filter, std::string value) {
  return StripeRequest("GET", "balance_transactions")
      .With(filter, std::move(value))
      .With("expand[0]", "data.source");
}

Task<absl::StatusOr<Adapter::Lines>> ListLinesAfter(const Context& context, StripeRequest request,
                                                    const std::string& after) {
  const auto list = co_await ListPartAtStripe<StripeTransaction>(context, request, after);
  CO_RETURN_IF_ERROR(list.ToStatus());
  CO_ASSIGN_OR_RETURN(lines, ToLines(list.object.items));
  co_return Adapter::Lines{std::move(lines),
                           list.object.has_more ? list.object.items.back().id : ""};
}

}  // namespace

absl::StatusOr<std::vector<StatementLine>> ToLines(
    const std::vector<StripeTransaction>& transactions) {
  std::vector<StatementLine> lines;
  for (const StripeTransaction& transaction : transactions) {
    ABSL_ASSIGN_OR_RETURN(lines.emplace_back(), ToLine(transaction));
  }
  return lines;
}

Task<absl::StatusOr<std::vector<StripeRefund>>> ListStripeRefunds(const Context& context,
                                                                  const std::string& intent,
                                                                  bool with_lines) {
  StripeRequest request("GET", "refunds");
  request.With("payment_intent", intent);
  if (with_lines)
    request.With("expand[0]", "data.balance_transaction")
        .With("expand[1]", "data.failure_balance_transaction");
  return ListAtStripe<StripeRefund>(context, request);
}

Task<absl::StatusOr<Adapter::Lines>> ListStripeLines(const Context& context, const Period& period,
                                                     const std::string& after) {
  const int64_t start = std::max<int64_t>(0, absl::ToUnixSeconds(period.start));
  const int64_t end = absl::ToUnixSeconds(period.end - absl::Nanoseconds(1)) + 1;
  return ListLinesAfter(
      context,
      TransactionsWith("created[gte]", absl::StrCat(start)).With("created[lt]", absl::StrCat(end)),
      after);
}

Task<absl::StatusOr<std::optional<Adapter::Lines>>> ListStripePayout(const Context& context,
                                                                     const std::string& payout,
                                                                     const std::string& after) {
  if (after.empty()) {
    const auto answer =
        co_await AskStripe<StripePayout>(context, StripeRequest("GET", "payouts/" + payout));
    CO_RETURN_IF_ERROR(answer.ToStatus());
    if (answer.object.reconciliation_status == "in_progress") co_return std::nullopt;
    // Stripe does not say what a manual payout is made of.
    if (answer.object.reconciliation_status != "completed") co_return Adapter::Lines();
  }
  co_return co_await ListLinesAfter(context, TransactionsWith("payout", payout), after);
}

Task<absl::StatusOr<std::vector<StatementLine>>> StripeLinesOf(const Context& context,
                                                               const PaymentRecords& records) {
  const auto intent = co_await AskStripe<StripeIntent>(
      context, StripeRequest("GET", "payment_intents/" + records.payment.processor_reference()));
  CO_RETURN_IF_ERROR(intent.ToStatus());
  std::vector<std::string> sources(1, intent.object.charge_id);
  for (const pb::Dispute& dispute : records.disputes)
    sources.push_back(dispute.processor_reference());
  std::erase(sources, "");

  std::vector<StripeTransaction> transactions;
  // A hundred at a time, since there may be too many to ask for each.
  CO_ASSIGN_OR_RETURN(refunds,
                      co_await ListStripeRefunds(context, intent.object.id, /*with_lines=*/true));
  for (const StripeRefund& refund : refunds)
    std::ranges::copy(refund.transactions, std::back_inserter(transactions));
  for (const std::string& source : sources) {
    const auto listed =
        co_await ListAtStripe<StripeTransaction>(context, TransactionsWith("source", source));
    if (absl::IsNotFound(listed.status())) continue;
    CO_RETURN_IF_ERROR(listed.status());
    std::ranges::copy(*listed, std::back_inserter(transactions));
  }
  co_return ToLines(transactions);
}

}  // namespace oncepay
