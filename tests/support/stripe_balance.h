#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace oncepay::test {

// A Stripe account's balance transactions and payouts.
struct StripeBalance {
  struct Line {
    std::string category;
    // The charge, refund, dispute or payout as it was then.
    nlohmann::json source;
    // In `currency`.
    int64_t amount;
    int64_t fee;
    std::string currency;
    int64_t created;
    // A line whose payout has failed stays in that one's list.
    std::string payout;
    // It is in no list.
    bool is_hidden = false;
  };

  // `amount` is in the source's currency.
  void Book(std::string category, const nlohmann::json& source, int64_t amount, int64_t fee = 0);
  // Of all that has not been paid out. Its lines can be listed only once it is `completed`.
  std::string PayOut(std::string_view reconciliation_status = "completed");
  void FailPayout(const std::string& payout);
  // Null for a request that Stripe refuses.
  nlohmann::json List(std::map<std::string, std::string> query, size_t page_size) const;

  // Oldest first.
  std::vector<Line> lines;
  std::map<std::string, nlohmann::json> payouts;
  // If set, everything is converted to it, at a rate of 1.25.
  std::string settlement_currency;
};

}  // namespace oncepay::test
