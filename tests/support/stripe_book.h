#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace oncepay::test {

using StripeForm = std::map<std::string, std::string>;

struct StripeReply {
  int status = 200;
  nlohmann::json body;
};
StripeReply StripeError(int status, std::string_view type, std::string_view code = "");

// What Stripe would hold, and its rules for changing that. It shares nothing with the adapter.
// The payment method chooses the bank's answer: pm_card_visa, pm_card_chargeDeclined,
// pm_card_authenticationRequired, pm_card_redirects, pm_card_pendingRefund or pm_card_refundFail.
struct StripeBook {
  // `action` is create, get, confirm, capture, cancel, refund, get_refund or list_refunds.
  StripeReply Apply(std::string_view action, const std::string& id, StripeForm form);

  // Intents that took or held money.
  int Charges() const;

  std::map<std::string, nlohmann::json> intents;
  std::map<std::string, nlohmann::json> refunds;
  std::multimap<std::string, std::string> refund_ids_by_intent;
  size_t page_size = 100;
};

}  // namespace oncepay::test
