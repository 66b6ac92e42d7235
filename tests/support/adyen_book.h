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
    // As webhooks name it: mc or sepadirectdebit.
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
  };

  // CheckAdyenRequest has passed `body`.
  HttpServer::Response Apply(const AdyenRoute& route, const Json& body);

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

  int Holds() const { return Count(State::kAuthorised); }
  int Captures() const { return Count(State::kCaptured); }
  int Count(State state) const;

  std::string merchant;
  // Where REPORT_AVAILABLE says that reports are.
  std::string origin;
  std::map<std::string, Payment> payments;
  // Oldest first.
  std::map<std::string, Strings> psps_by_reference;
  std::map<std::string, std::string> psp_by_refund;
  std::map<std::string, std::string> psp_by_redirect_result;
  // By shopper, then by id.
  std::map<std::string, std::map<std::string, std::string>> methods;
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

 private:
  // In adyen_payments.cc.
  HttpServer::Response ListMethods(const Json& body);
  HttpServer::Response Pay(const Json& body);
  HttpServer::Response Finish(const std::string& redirect_result);
  // Authorises, unless there is a refusalReasonCode.
  void Decide(Payment& payment, const std::string& refusal, const std::string& advice = "");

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
