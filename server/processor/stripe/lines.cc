#include "processor/stripe/lines.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace oncepay {
namespace {

using Kind = std::pair<std::string_view, std::string_view>;

// By reporting_category. A partial capture can be booked in full, and the rest then reversed.
constexpr auto kKinds = std::to_array<Kind>({{"charge", "charge"},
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

absl::StatusOr<StatementLine> ToLine(const StripeObject& object) {
  const StripeLine& theirs = object.line;
  if (object.id.empty() || theirs.currency.size() != 3 || object.created == 0)
    return absl::UnavailableError("a balance transaction lacks its id, its currency or its time");
  StatementLine line{{}, theirs.intent_id, InMinorUnits(theirs.gross, theirs.currency)};
  pb::Settlement& shown = line.shown;
  shown.set_id(object.id);
  const auto* kind = std::ranges::find(kKinds, theirs.category, &Kind::first);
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
  shown.mutable_create_time()->set_seconds(object.created);
  // No rate is applied: the source says what it was before Stripe converted it.
  if (!theirs.source_currency.empty() && theirs.source_currency != theirs.currency) {
    const bool counts = theirs.gross != 0 && theirs.category != "partial_capture_reversal";
    line.moved = InMinorUnits(counts ? theirs.source_amount : 0, theirs.source_currency) *
                 (theirs.gross < 0 ? -1 : 1);
  }
  return line;
}

Form WithSources(Form query) {
  query.emplace_back("expand[0]", "data.source");
  return query;
}

absl::StatusOr<StatementPage> FetchPage(const StripeClient& client, Form query,
                                        const std::string& cursor) {
  query.emplace_back("limit", "100");
  if (!cursor.empty()) query.emplace_back("starting_after", cursor);
  const StripeAnswer list = client.Get("balance_transactions", WithSources(std::move(query)));
  ABSL_RETURN_IF_ERROR(list.ToStatus());
  ABSL_ASSIGN_OR_RETURN(std::vector<StatementLine> lines, ToLines(list.items));
  if (lines.empty()) return StatementPage{};
  return StatementPage{std::move(lines), {list.items.back().id, list.has_more}};
}

}  // namespace

absl::StatusOr<std::vector<StatementLine>> ToLines(const std::vector<StripeObject>& transactions) {
  std::vector<StatementLine> lines;
  for (const StripeObject& transaction : transactions) {
    ABSL_ASSIGN_OR_RETURN(lines.emplace_back(), ToLine(transaction));
  }
  return lines;
}

absl::StatusOr<std::vector<StripeObject>> ListRefundsWithLines(const StripeClient& client,
                                                               const std::string& intent) {
  return client.List("refunds", {{"payment_intent", intent},
                                 {"expand[0]", "data.balance_transaction"},
                                 {"expand[1]", "data.failure_balance_transaction"}});
}

absl::StatusOr<StatementPage> FetchStripeLines(const StripeClient& client, const Period& period,
                                               const std::string& cursor) {
  const int64_t end = absl::ToUnixSeconds(period.end - absl::Nanoseconds(1)) + 1;
  return FetchPage(
      client,
      {{"created[gte]", absl::StrCat(std::max<int64_t>(0, absl::ToUnixSeconds(period.start)))},
       {"created[lt]", absl::StrCat(end)}},
      cursor);
}

absl::StatusOr<std::vector<StatementLine>> FetchStripeLinesOf(const StripeClient& client,
                                                              const PaymentRecords& records) {
  const StripeAnswer intent =
      client.Get("payment_intents/" + records.payment.processor_reference());
  ABSL_RETURN_IF_ERROR(intent.ToStatus());
  std::vector<std::string> sources = {intent.object.charge_id};
  for (const pb::Dispute& dispute : records.disputes)
    sources.push_back(dispute.processor_reference());
  std::erase(sources, "");
  std::vector<StripeObject> transactions;
  // A hundred at a time, since there may be too many to ask for each.
  ABSL_ASSIGN_OR_RETURN(const auto refunds, ListRefundsWithLines(client, intent.object.id));
  for (const StripeObject& refund : refunds)
    std::ranges::copy(refund.lines, std::back_inserter(transactions));
  for (const std::string& source : sources) {
    const auto listed = client.List("balance_transactions", WithSources({{"source", source}}));
    if (absl::IsNotFound(listed.status())) continue;
    ABSL_RETURN_IF_ERROR(listed.status());
    std::ranges::copy(*listed, std::back_inserter(transactions));
  }
  return ToLines(transactions);
}

absl::StatusOr<std::optional<StatementPage>> FetchStripePayout(const StripeClient& client,
                                                               const std::string& payout,
                                                               const std::string& cursor) {
  if (cursor.empty()) {
    const StripeAnswer answer = client.Get("payouts/" + payout);
    ABSL_RETURN_IF_ERROR(answer.ToStatus());
    if (answer.object.reconciliation_status == "in_progress") return std::nullopt;
    // Stripe does not say what a manual payout is made of.
    if (answer.object.reconciliation_status != "completed") return StatementPage{};
  }
  return FetchPage(client, {{"payout", payout}}, cursor);
}

}  // namespace oncepay
