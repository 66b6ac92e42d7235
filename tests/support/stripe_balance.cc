#include "support/stripe_balance.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "support/stripe_form.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

std::string TypeOf(const std::string& category) {
  static const std::map<std::string, std::string> types = {
      {"charge_failure", "payment_failure_refund"},
      {"connect_reserved_funds", "reserve_transaction"},
      {"dispute", "adjustment"},
      {"dispute_reversal", "adjustment"},
      {"fee", "stripe_fee"},
      {"network_cost", "stripe_fee"},
      {"other_adjustment", "adjustment"},
      {"partial_capture_reversal", "refund"},
      {"payout_reversal", "payout_failure"},
      {"risk_reserved_funds", "reserved_funds"},
      {"tax", "tax_fee"}};
  return types.contains(category) ? types.at(category) : category;
}

}  // namespace

std::string StripeBalance::Book(std::string category, const Json& source, int64_t amount,
                                int64_t fee) {
  const std::string currency = source.is_null() ? "usd" : source.at("currency").get<std::string>();
  const bool converts = !settlement_currency.empty() && settlement_currency != currency;
  std::string id = BookOwn(std::move(category), converts ? amount * 5 / 4 : amount,
                           converts ? settlement_currency : currency);
  lines.back().source = source;
  lines.back().fee = fee;
  lines.back().is_converted = converts;
  return id;
}

std::string StripeBalance::BookOwn(std::string category, int64_t amount, std::string currency,
                                   std::string type) {
  if (type.empty()) type = TypeOf(category);
  lines.push_back({.category = std::move(category),
                   .amount = amount,
                   .fee = 0,
                   .currency = std::move(currency),
                   .created = UnixNow(),
                   .type = std::move(type)});
  return Id("txn", lines.size() - 1);
}

std::string StripeBalance::PayOut(std::string_view reconciliation_status, std::string currency) {
  if (currency.empty()) currency = lines.back().currency;
  std::string id = Id("po", payouts.size() + 1);
  int64_t amount = 0;
  for (Line& line : lines) {
    if (!line.payout.empty() || line.currency != currency) continue;
    line.payout = id;
    amount += line.amount - line.fee;
  }
  payouts[id] = {{"id", id},
                 {"object", "payout"},
                 {"amount", amount},
                 {"currency", currency},
                 {"status", "paid"},
                 {"created", UnixNow()},
                 {"arrival_date", UnixNow()},
                 {"automatic", reconciliation_status != "not_applicable"},
                 {"balance_transaction", BookOwn("payout", -amount, currency)},
                 {"failure_balance_transaction", nullptr},
                 {"reconciliation_status", reconciliation_status}};
  lines.back().source = payouts[id];
  lines.back().payout = id;
  return id;
}

void StripeBalance::FailPayout(const std::string& payout) {
  Json& object = payouts.at(payout);
  object["status"] = "failed";
  object["failure_balance_transaction"] =
      BookOwn("payout_reversal", object["amount"], object["currency"]);
  lines.back().source = object;
}

Json StripeBalance::Render(size_t line) const {
  const Line& it = lines.at(line);
  return {{"id", Id("txn", line)},
          {"object", "balance_transaction"},
          {"reporting_category", it.category},
          {"type", it.type},
          {"amount", it.amount},
          {"fee", it.fee},
          {"net", it.amount - it.fee},
          {"currency", it.currency},
          {"exchange_rate", it.is_converted ? Json(1.25) : Json()},
          {"created", it.created},
          {"source", it.source.is_null() ? Json() : it.source["id"]}};
}

std::string StripeBalance::Id(std::string_view prefix, size_t number) const {
  return absl::StrCat(prefix, "_", id_infix, number);
}

std::optional<size_t> StripeBalance::NumberOf(std::string_view prefix, std::string_view id) const {
  size_t number = 0;
  if (!absl::ConsumePrefix(&id, absl::StrCat(prefix, "_", id_infix)) ||
      !absl::SimpleAtoi(id, &number))
    return std::nullopt;
  return number;
}

}  // namespace oncepay::test
