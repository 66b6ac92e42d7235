#pragma once

#include <map>

#include "support/adyen_report.h"
#include "support/adyen_requests.h"

namespace oncepay::test {

// What Adyen would hold for one merchant account, and its rules for changing that. It shares
// nothing with the adapter. The stored method chooses the bank's answer, and every shopper has:
//   adyen_ok, adyen_error
//   adyen_3ds, adyen_3ds_post  a redirect by GET or by POST; refusal 38 with no shopper present
//   adyen_refused_N            refusalReasonCode N
//   adyen_advice_NN            refusal 2, with merchantAdviceCode NN
//   adyen_pending              Pending until EndPending
//   adyen_debit                Received until EndPending; no card, so it is never held
//   adyen_renewal_fails        approved on a link's page; refusal 6 as a stored method
// The same names are the cards of a link's page, where the shopper passes 3-D Secure.
struct AdyenBook {
  using Json = nlohmann::json;
  enum class State : uint8_t {
    kRedirected,
    kPending,
    kRefused,
    kAuthorised,
    kCaptured,
    kCaptureFailed,
    kCancelled,
    kExpired,
    // Authorised for nothing.
    kVerified,
  };
  struct Modification {
    std::string psp;
    std::string reference;
    int64_t amount = 0;
    bool is_undone = false;
  };
  struct Payment {
    std::string psp;
    std::string reference;
    int64_t amount = 0;
    std::string currency;
    std::string shopper;
    // As webhooks name it: mc, sepadirectdebit, or visa for a card from a link's page.
    std::string method;
    bool is_manual = false;
    std::string return_url;
    State state = State::kPending;
    int64_t authorised = 0;
    int64_t captured = 0;
    // With the rest of a partial capture.
    int64_t cancelled = 0;
    int64_t refunded = 0;
    int64_t charged_back = 0;
    absl::Time authorised_at;
    Modification capture;
    // Those that Adyen accepted, oldest first.
    std::vector<Modification> refunds;
    std::vector<Modification> disputes;
    // Set once the shopper has been through the redirect.
    std::optional<bool> is_authenticated;
    // The answer of /payments or /payments/details.
    std::string result;
    // Empty unless it was made on a link's page.
    std::string link;
    std::string card;
  };
  struct Link {
    std::string id;
    // active, paymentPending, completed or expired.
    std::string status;
    std::string reference;
    std::string url;
    // Noticed when the link is next used.
    absl::Time expires_at;
    Json request;
  };
  struct Token {
    std::string shopper;
    std::string card;
    int expiry_month = 3;
    int expiry_year = 2030;
  };

  // CheckAdyenRequest has passed `body`, which for a GET or a DELETE is the query.
  HttpServer::Response Apply(const AdyenRoute& route, const Json& body);

  // What the shopper's browser gets at the URL of one of `links`.
  HttpServer::Response ServePage(const std::string& link, const HttpServer::Request& request);

  // `like` is one of the methods that every shopper has.
  void AddMethod(const std::string& shopper, const std::string& id, const std::string& like);

  // What shoppers, banks and staff do. Each throws if the payment or refund is not open to it.
  // Takes a pspReference or the action's URL, and returns the redirectResult, not yet URL-encoded.
  std::string Authenticate(const std::string& psp_or_url, bool passes);
  // Ends a redirect that the shopper has left.
  void CloseOffer(const std::string& psp);
  void EndPending(const std::string& psp, bool succeeds);
  void ExpireHold(const std::string& psp);
  void FailCapture(const std::string& psp);
  // These two take a refund's pspReference, or a payment's for its last refund.
  void FailRefund(const std::string& psp);
  void ReverseRefund(const std::string& psp);
  // These three return the pspReference of what they make. An amount of 0 is all that there is.
  std::string CaptureInCustomerArea(const std::string& psp, int64_t amount = 0);
  std::string RefundInCustomerArea(const std::string& psp, int64_t amount = 0);
  // An event of the payment's last dispute, unless it has none or `is_new`. CHARGEBACK,
  // CHARGEBACK_REVERSED and SECOND_CHARGEBACK move money.
  std::string Dispute(const std::string& psp, const std::string& event_code, int64_t amount = 0,
                      bool is_new = false);
  // Returns the batch's number, from 1.
  int CloseBatch();
  // Returns the pspReference, even of a refusal; nothing if the link is not active, unless its page
  // `was_opened_earlier`. Throws if the page does not take the card.
  std::string PayLink(const std::string& link, const std::string& card = "adyen_ok",
                      bool was_opened_earlier = false);
  void UpdateToken(const std::string& token, int expiry_month, int expiry_year);
  void DisableToken(const std::string& token);

  int Holds() const { return Count(State::kAuthorised); }
  int Captures() const { return Count(State::kCaptured); }
  int Count(State state) const;

  std::string merchant;
  // Where REPORT_AVAILABLE says that reports are, and where links lead.
  std::string origin;
  std::map<std::string, Payment> payments;
  // Oldest first.
  std::map<std::string, Strings> psps_by_reference;
  std::map<std::string, std::string> psp_by_refund;
  std::map<std::string, std::string> psp_by_redirect_result;
  // By shopper, then by id.
  std::map<std::string, std::map<std::string, std::string>> methods;
  std::map<std::string, Link> links;
  // The live ones, by storedPaymentMethodId. Each is in `methods` too.
  std::map<std::string, Token> tokens;
  // Of the open batch.
  std::vector<AdyenLine> lines;
  int last_batch = 0;
  std::map<int, std::string> reports;
  // Unsigned, until AdyenFake takes them.
  std::vector<Json> webhooks;

  bool refuses_next_capture = false;
  bool refuses_next_refund = false;
  bool ignores_manual_capture = false;
  // Where Adyen's sources leave two readings, these choose the other.
  // Authenticate decides the payment, with no need for /payments/details.
  bool authorises_before_details = false;
  // A modification's merchantReference is the payment's, even if it has a reference of its own.
  bool hides_modification_references = false;
  // Events whose examples in the spec have no originalReference get one.
  bool always_names_original = false;
  // A token's webhook is queued before the AUTHORISATION that made it.
  bool sends_token_first = false;
  // PATCH expires a link that has been paid, and so hides that it was.
  bool expires_paid_links = false;

 private:
  // In adyen_payments.cc.
  HttpServer::Response ListMethods(const Json& body);
  HttpServer::Response Pay(const Json& body);
  HttpServer::Response Finish(const std::string& redirect_result);
  // Authorises, unless there is a refusalReasonCode.
  void Decide(Payment& payment, const std::string& refusal, const std::string& advice = "");

  // In adyen_links.cc.
  HttpServer::Response CreateLink(const Json& body);
  HttpServer::Response ReadOrExpireLink(const AdyenRoute& route);
  Link& CurrentLink(const std::string& id);
  // The last webhook is the payment's AUTHORISATION.
  void EndLinkPayment(const Payment& payment);

  // In adyen_tokens.cc.
  HttpServer::Response ListTokens(const Json& query);
  HttpServer::Response DeleteToken(const std::string& id, const std::string& shopper);
  HttpServer::Response NoSuchToken(const std::string& shopper) const;
  // Adds the card, and its token if it `is_stored`, to the last webhook.
  void ReportCard(const Payment& payment, bool is_stored);
  Json TokenWebhook(const std::string& id, const std::string& operation,
                    const std::string& event_id) const;
  Json DescribeMethod(const std::string& id, const std::string& like) const;

  HttpServer::Response Modify(const AdyenRoute& route, const Json& body);
  // These three return why they did nothing, if so.
  std::string Capture(Payment& payment, const Modification& capture);
  std::string Refund(Payment& payment, const Modification& refund);
  static std::string Cancel(Payment& payment);
  void UndoRefund(const std::string& psp, const std::string& event_code, const std::string& type);
  // Takes the line of `change` out of the open batch, and returns whether it was there.
  bool Unbook(const Modification& change);
  AdyenLine& Book(const Payment& payment, const std::string& type, const Modification& change,
                  int sign);
  Json& Notify(const Payment& payment, const std::string& event_code, const Modification& change,
               const std::string& failure = "");
  Payment& Expect(const std::string& psp, State state);
};

}  // namespace oncepay::test
