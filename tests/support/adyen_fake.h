#pragma once

#include <set>

#include "support/adyen_book.h"
#include "support/adyen_webhooks.h"

namespace oncepay::test {

// One company at Adyen, on loopback: an AdyenBook for each merchant account, behind Adyen's API
// keys and idempotency keys, and faults. A webhook is queued before its request is answered.
class AdyenFake : public AdyenWebhooks {
 public:
  enum class Fault : uint8_t {
    kNone,
    kLoseAnswer,
    kLoseRequest,
    // Acts, and answers only after Release. Until then its key is in flight.
    kHoldAnswer,
    // Arrives only after Release. Until then Adyen knows nothing of its key.
    kHoldRequest,
    // 704 with status 422. A key that really is in flight gets 409.
    kInFlight,
    kKeyStoreDown,
    // These two answer 500, and keep that answer under the key.
    kFailAfterActing,
    kFailBeforeActing,
    kUnauthorized,
    kRateLimit,
  };
  struct Request {
    std::string action;
    std::string path;
    std::string key;
    // Null unless `bytes` are a JSON object.
    Json body;
    std::string bytes;
    std::string api_key;
    Json query;
  };
  static constexpr std::string_view kMerchant = "LoopbackShop";
  static constexpr std::string_view kOtherMerchant = "OtherShop";
  // These two are keys of the constructor's merchant account, unless that is kOtherMerchant.
  static constexpr std::string_view kApiKey = "AQE_loopback";
  static constexpr std::string_view kRotatedKey = "AQE_rotated";
  static constexpr std::string_view kOtherMerchantsKey = "AQE_other";
  // Good for reports and nothing else.
  static constexpr std::string_view kReportKey = "AQE_reports";

  explicit AdyenFake(std::string_view merchant = kMerchant);
  ~AdyenFake();

  int port() const { return http_.port(); }
  std::string url() const { return http_.url() + "/v72"; }
  // For a server that is to use it, by default with a key of its merchant account.
  Strings Flags(std::string_view api_key = "") const;

  // For the next requests of an action.
  void Inject(const std::string& action, Fault fault, int times = 1);
  void ClearFaults();
  // While it is down, every answer is 503, and nothing is done or kept.
  void SetDown(bool is_down);
  // Requests wait, and are carried out when it ends, even if their callers have gone.
  void SetHanging(bool is_hanging);
  // Between acting and answering, while the key is in flight.
  void SetLatency(absl::Duration latency);
  void AwaitHeld();
  // Lets go what is held now.
  void Release();
  // As after a week.
  void ForgetKeys();

  AdyenBook book();
  void Edit(const std::function<void(AdyenBook&)>& edit);
  // The last 10,000: of one action, or of all.
  std::vector<Request> requests(std::string_view action = "");

 private:
  // These need mutex_.
  std::optional<HttpServer::Response> Handle(const Request& request, const AdyenRoute& route,
                                             std::string_view content_type);
  HttpServer::Response Execute(AdyenBook& book, const Request& request, const AdyenRoute& route,
                               Fault fault);
  Fault NextFault(const std::string& action);
  void Hold();
  void QueueWebhooksOf(AdyenBook& book);

  std::optional<HttpServer::Response> Serve(HttpServer::Request http);
  // The shopper's side, which has no key, fault or record.
  HttpServer::Response ServePage(const HttpServer::Request& http);
  // Empty if the key is no good for the route.
  std::string MerchantOf(std::string_view api_key, const AdyenRoute& route) const;

  const std::string merchant_;
  absl::Mutex mutex_;
  std::map<std::string, AdyenBook> books_;
  std::map<std::string, HttpServer::Response> answers_by_key_;
  std::set<std::string> keys_in_flight_;
  std::deque<Request> requests_;
  std::map<std::string, std::deque<Fault>> faults_;
  int held_ = 0;
  int releases_ = 0;
  bool is_down_ = false;
  bool is_hanging_ = false;
  bool is_closing_ = false;
  absl::Duration latency_;
  HttpServer http_;
};

}  // namespace oncepay::test
