#include "support/stripe_balance.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace oncepay::test {

using Json = nlohmann::json;

void StripeBalance::Book(std::string category, const Json& source, int64_t amount, int64_t fee) {
  const std::string currency = source.is_null() ? "usd" : source.at("currency").get<std::string>();
  const bool converts = !settlement_currency.empty() && settlement_currency != currency;
  lines.push_back({std::move(category), source, converts ? amount * 5 / 4 : amount, fee,
                   converts ? settlement_currency : currency, absl::ToUnixSeconds(absl::Now())});
}

std::string StripeBalance::PayOut(std::string_view reconciliation_status) {
  std::string id = absl::StrCat("po_", payouts.size() + 1);
  int64_t amount = 0;
  for (Line& line : lines) {
    if (!line.payout.empty()) continue;
    line.payout = id;
    amount += line.amount - line.fee;
  }
  payouts[id] = {{"id", id},
                 {"object", "payout"},
                 {"amount", amount},
                 {"currency", lines.back().currency},
                 {"status", "paid"},
                 {"automatic", reconciliation_status != "not_applicable"},
                 {"reconciliation_status", reconciliation_status}};
  Book("payout", payouts[id], -amount);
  lines.back().payout = id;
  return id;
}

void StripeBalance::FailPayout(const std::string& payout) {
  payouts.at(payout)["status"] = "failed";
  Book("payout_reversal", payouts[payout], payouts[payout]["amount"]);
}

Json StripeBalance::List(std::map<std::string, std::string> query, size_t page_size) const {
  const auto number = [&](const char* name, int64_t otherwise) {
    return query.contains(name) ? std::stoll(query[name]) : otherwise;
  };
  const std::string payout = query["payout"];
  if (!payout.empty() && payouts.at(payout)["reconciliation_status"] != "completed") return nullptr;
  const std::string source = query["source"];
  const int64_t since = number("created[gte]", 0);
  const int64_t before = number("created[lt]", INT64_MAX);
  const size_t limit = std::min<size_t>(number("limit", 10), page_size);
  Json page = {{"object", "list"}, {"data", Json::array()}, {"has_more", false}};
  size_t end = query.contains("starting_after") ? std::stoul(query["starting_after"].substr(4))
                                                : lines.size();
  while (end-- > 0) {
    const Line& line = lines[end];
    if (line.is_hidden || line.created < since || line.created >= before ||
        (!payout.empty() && line.payout != payout) ||
        (!source.empty() && (line.source.is_null() || line.source["id"] != source)))
      continue;
    page["has_more"] = page["data"].size() == limit;
    if (page["has_more"]) break;
    const bool expands = query["expand[0]"] == "data.source" || line.source.is_null();
    page["data"].push_back({{"id", absl::StrCat("txn_", end)},
                            {"object", "balance_transaction"},
                            {"reporting_category", line.category},
                            {"amount", line.amount},
                            {"fee", line.fee},
                            {"net", line.amount - line.fee},
                            {"currency", line.currency},
                            {"created", line.created},
                            {"source", expands ? line.source : line.source["id"]}});
  }
  return page;
}

}  // namespace oncepay::test
