#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/stripe_balance.h"

namespace oncepay::test {

using StripeForm = std::map<std::string, std::string>;

struct StripeReply {
  int status = 200;
  nlohmann::json body;
};
StripeReply StripeError(int status, std::string_view type, std::string_view code = "");

// What Stripe would hold, and its rules for changing that. It shares nothing with the adapter.
// The payment method chooses the bank's answer: pm_card_ and visa, chargeDeclined,
// authenticationRequired, needsSdk, pendingRefund or refundFail; or pm_bank_debit.
struct StripeBook {
  struct Event {
    std::string type;
    int64_t created;
    std::string json;
  };

  // `action` is create, get, confirm, capture, cancel, refund, get_payout, or list_ and refunds,
  // disputes, events or balance_transactions. The dashboard does the same, with no metadata.
  StripeReply Apply(std::string_view action, const std::string& id, StripeForm form);

  // What payers and banks do. Each returns whether the intent or the refund was open to it.
  bool Authenticate(const std::string& intent, bool succeeds);
  // With its client secret and another card.
  bool PayAgain(const std::string& intent);
  bool EndDebit(const std::string& intent, bool succeeds);
  bool LapseHold(const std::string& intent);
  // As after a 500, where a charge can complete whatever has become of its intent.
  void ChargeAfterAll(const std::string& intent);
  // A pending refund succeeds. One to pm_card_refundFail, or with `fails`, fails even after that.
  bool EndRefund(const std::string& refund, bool fails = false);
  std::string OpenDispute(const std::string& intent, int64_t amount, std::string_view status);
  void MoveDispute(const std::string& dispute, std::string_view status);

  void Emit(std::string type, const nlohmann::json& object);
  // Intents that took or held money.
  int Charges() const;

  std::map<std::string, nlohmann::json> intents;
  // By intent.
  std::map<std::string, nlohmann::json> charges;
  std::map<std::string, nlohmann::json> refunds;
  std::map<std::string, nlohmann::json> disputes;
  // Of refunds and disputes, oldest first.
  std::map<std::string, std::vector<std::string>> ids_by_intent;
  // A charge costs 30 and 3%, and a chargeback 1,500.
  StripeBalance balance;
  // Oldest first. The list lacks those before `first_kept_event`.
  std::vector<Event> events;
  size_t first_kept_event = 0;
  size_t page_size = 100;
  int64_t hold_seconds = int64_t{7} * 24 * 3600;
};

}  // namespace oncepay::test
