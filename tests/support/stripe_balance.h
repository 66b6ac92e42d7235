#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace oncepay::test {

// A Stripe account's balance transactions and payouts.
struct StripeBalance {
  struct Line {
    std::string category;
    // The charge, refund, dispute or payout. It is served only if the book lacks that id.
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
    std::string type;
    bool is_converted = false;
  };

  // `amount` is in the source's currency. Returns the line's id.
  std::string Book(std::string category, const nlohmann::json& source, int64_t amount,
                   int64_t fee = 0);
  // A line of the account's own, such as a network_cost. By default its type suits its category.
  std::string BookOwn(std::string category, int64_t amount, std::string currency = "usd",
                      std::string type = "");
  // Of the net of all that has not been paid out in one currency, by default the last line's. Its
  // lines can be listed only once it is `completed`.
  std::string PayOut(std::string_view reconciliation_status = "completed",
                     std::string currency = "");
  void FailPayout(const std::string& payout);

  // As the API shows it.
  nlohmann::json Render(size_t line) const;
  // Such as pi_1, and the number in it.
  std::string Id(std::string_view prefix, size_t number) const;
  std::optional<size_t> NumberOf(std::string_view prefix, std::string_view id) const;

  // Oldest first.
  std::vector<Line> lines;
  std::map<std::string, nlohmann::json> payouts;
  // If set, everything is converted to it, at a rate of 1.25.
  std::string settlement_currency;
  // In every id, so that no two books share one.
  std::string id_infix;
};

}  // namespace oncepay::test
