#pragma once

#include <set>

#include "support/stripe_balance.h"
#include "support/stripe_form.h"

namespace oncepay::test {

// What Stripe would hold for one account in one mode, and its rules for changing that. It shares
// nothing with the adapter. The payment method chooses the bank's answer; stripe_methods.cc lists
// them.
struct StripeBook {
  struct Event {
    std::string type;
    int64_t created;
    std::string json;
  };
  struct Method {
    // The test method that it behaves as.
    std::string like;
    std::string customer;
    bool is_spent = false;
    int exp_month = 12;
    int exp_year = 2034;
    std::string allow_redisplay = "unspecified";
  };
  struct ConfirmationToken {
    std::string like;
    int64_t expires_at;
    // The one that it has confirmed.
    std::string intent;
    std::string return_url;
  };

  // `action` is one of those in stripe_endpoints.cc, whose check of the form is not repeated here.
  // The dashboard does the same, with no metadata.
  StripeReply Apply(std::string_view action, const std::string& id, const StripeForm& form);

  // What the merchant's own code has made. A method is attached to `customer`, who is added if
  // need be; with none, it can pay once. Only such methods exist in live mode.
  void AddCustomer(const std::string& id);
  void AddMethod(const std::string& id, const std::string& like, const std::string& customer = "");
  // As the Payment Element does. Returns its id.
  std::string AddConfirmationToken(const std::string& like);
  // As from the dashboard. The method must be attached.
  void DetachMethod(const std::string& method);
  // As a card network does.
  void UpdateCard(const std::string& method, int exp_month, int exp_year);

  // Confirms a Checkout Session with a new method that is like a test method. False if the session
  // is closed, or does not take that type. A decline leaves it open, and so does a challenge until
  // Authenticate. A debit completes it unpaid, until EndDebit.
  bool PayOnPage(const std::string& session, const std::string& like = "pm_card_visa");
  // As when its time is up. False unless it was open.
  bool ExpireSession(const std::string& session);

  // What payers and banks do. Each returns whether the intent or the refund was open to it.
  // Authenticate takes a SetupIntent too.
  bool Authenticate(const std::string& intent, bool succeeds);
  // With its client secret and another card.
  bool PayAgain(const std::string& intent);
  bool EndDebit(const std::string& intent, bool succeeds);
  bool LapseHold(const std::string& intent);
  // As after a 500, where a charge can complete whatever has become of its intent.
  void ChargeAfterAll(const std::string& intent);
  // Captures part of a hold as API versions before 2025-03-31 do: the charge's line has the whole
  // hold, and the rest is a refund with a partial_capture_reversal line. Returns that refund.
  std::string CaptureAsOlderClient(const std::string& intent, int64_t amount);
  // A pending refund succeeds. One to pm_card_refundFail, or with `fails`, fails even after that.
  bool EndRefund(const std::string& refund, bool fails = false);

  // These three withdraw or return what the dispute's status and amount call for.
  std::string OpenDispute(const std::string& intent, int64_t amount, std::string_view status);
  void MoveDispute(const std::string& dispute, std::string_view status);
  void ChangeDisputeAmount(const std::string& dispute, int64_t amount);
  // One more line, whatever the status. `amount` is in the dispute's currency, and negative to
  // withdraw.
  void MoveDisputeFunds(const std::string& dispute, int64_t amount, int64_t fee = 0);

  void Emit(std::string type, const nlohmann::json& object,
            const nlohmann::json& previous_attributes = nullptr);
  // Intents that took or held money.
  int Charges() const;

  std::string account;
  bool livemode = false;
  std::map<std::string, nlohmann::json> intents;
  // Those that succeeded, by intent.
  std::map<std::string, nlohmann::json> charges;
  // Those that failed or are pending, by their own ids.
  std::map<std::string, nlohmann::json> unpaid_charges;
  std::map<std::string, std::string> intent_by_charge;
  std::map<std::string, nlohmann::json> refunds;
  std::map<std::string, nlohmann::json> disputes;
  // By dispute, in its currency.
  std::map<std::string, int64_t> withdrawn;
  // Of refunds and disputes, oldest first.
  std::map<std::string, std::vector<std::string>> ids_by_intent;
  // A deleted one stays, with "deleted": true.
  std::map<std::string, nlohmann::json> customers;
  std::map<std::string, nlohmann::json> setup_intents;
  std::map<std::string, Method> methods;
  std::map<std::string, ConfirmationToken> confirmation_tokens;
  std::map<std::string, nlohmann::json> sessions;
  // By session, what its PaymentIntent is to be made from.
  std::map<std::string, StripeForm> intent_forms;
  // For intents of both kinds.
  std::map<std::string, std::string> session_by_intent;
  // A session's url is this and its id.
  std::string page_url;
  // The docs do not say whether an intent in requires_action outlives its session. With this it
  // does, and can still succeed.
  bool expiry_spares_challenge = false;
  // What a request has made whose answer is a 500 for ever, so that nobody can learn its id.
  std::set<std::string> ids_behind_errors;
  // A charge costs 30 and 3%, and a chargeback 1,500.
  StripeBalance balance;
  // Oldest first. The list lacks those before `first_kept_event`.
  std::vector<Event> events;
  size_t first_kept_event = 0;
  size_t page_size = 100;
  int64_t hold_seconds = int64_t{7} * 24 * 3600;
  // The spec also has authentication_failure.
  std::string authentication_failure_code = "payment_intent_authentication_failure";
};

}  // namespace oncepay::test
