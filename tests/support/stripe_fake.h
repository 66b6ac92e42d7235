#pragma once

#include <deque>
#include <memory>
#include <set>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "support/http_server.h"
#include "support/stripe_book.h"

namespace oncepay::test {

// Stripe's HTTP API on loopback: a StripeBook for each account and mode, behind Stripe's API keys,
// limits and idempotency keys, and faults. It also serves Checkout's pages, to which none of those
// apply.
class StripeFake {
 public:
  enum class Fault : uint8_t {
    kNone,
    kLoseAnswer,
    kLoseAnswerAndForgetKey,
    // These two answer 500, and keep that answer under the key.
    kFailBeforeActing,
    kFailAfterActing,
    // A 424, which is kept likewise.
    kDependencyFails,
    kConflict,
    kRateLimit,
    kBadGateway,
    kUnauthorized,
    kRefuse,
    // Acts, and answers only after Release.
    kHoldAnswer,
    // A 429 that concerns one object, and not the rate.
    kLockTimeout,
    // A refusal, kept under the key, of a request that ApprovePaused can still carry out.
    kApprovalRequired,
  };
  struct Request {
    std::string action;
    std::string method;
    std::string path;
    StripeForm form;
    std::string key;
    std::string version;
    std::string content_type;
    std::string api_key;
  };
  static constexpr std::string_view kAccount = "acct_loopback";
  static constexpr std::string_view kOtherAccount = "acct_other";
  // Keys of kAccount, in test mode but for the last. A restricted key cannot read its account.
  static constexpr std::string_view kApiKey = "sk_test_loopback";
  static constexpr std::string_view kRotatedKey = "sk_test_rotated";
  static constexpr std::string_view kRestrictedKey = "rk_test_loopback";
  static constexpr std::string_view kLiveKey = "sk_live_loopback";
  static constexpr std::string_view kOtherAccountsKey = "sk_test_other";
  static constexpr std::string_view kOtherAccountsRestrictedKey = "rk_test_other";
  static constexpr std::string_view kWebhookSecret = "whsec_loopback";

  // A Stripe-Signature header.
  static std::string Sign(std::string_view body, absl::Time time = absl::Now(),
                          std::string_view secret = kWebhookSecret);
  // Posts a webhook to a loopback port, and returns the status; 0 if there was no answer.
  static int Deliver(int port, std::string_view body, const std::string& signature);
  static int Deliver(int port, std::string_view body) { return Deliver(port, body, Sign(body)); }

  StripeFake();
  ~StripeFake() { Release(); }

  std::string url() const { return http_.url(); }
  // For a server that is to use it.
  Strings Flags(std::string_view api_key = kApiKey) const;

  // For the next requests of an action, or with "", of any but get_account.
  void Inject(const std::string& action, Fault fault, int times = 1);
  // While it is down, every answer is 503, and nothing is done or kept.
  void SetDown(bool is_down);
  void RevokeKey(std::string_view api_key);
  // Carries out what kApprovalRequired has paused, and returns how many requests that was.
  int ApprovePaused();
  // Every answer takes this long, but for a 429.
  void SetLatency(absl::Duration latency);
  // A token bucket of a second's requests, as Stripe describes its limiter. Past it, 429.
  void SetRateLimit(double a_second);
  // For each account: 100 a second in live mode, 25 in test mode, and 25 for any one endpoint.
  void UseDocumentedLimits();
  struct Traffic {
    // By the rate limits.
    int accepted = 0;
    int refused = 0;
    // Every GET, however it was answered.
    int reads = 0;
  };
  Traffic traffic();
  void ClearFaults();
  void AwaitHeld();
  void Release();
  void ForgetKeys();

  StripeBook book(std::string_view api_key = kApiKey);
  void Edit(const std::function<void(StripeBook&)>& edit, std::string_view api_key = kApiKey);
  // The last 10,000 that were within the rate limits: of one action, or of all but get_account and
  // the two lists that are read again and again.
  std::vector<Request> requests(std::string_view action = "");

 private:
  // In one mode.
  struct Account {
    StripeBook book;
    std::map<std::string, std::pair<Request, StripeReply>> answers_by_key;
    std::set<std::string> keys_in_use;
    std::vector<Request> paused;
    // When each bucket is full again: the account's, under "", and each action's.
    std::map<std::string, absl::Time> buckets;
  };

  std::optional<HttpServer::Response> Serve(HttpServer::Request http);
  HttpServer::Response ServePage(const HttpServer::Request& http);
  // The refusal of a request that is over a limit.
  std::optional<StripeReply> Limit(const Request& request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<StripeReply> Handle(const Request& request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  static StripeReply Execute(Account& account, const Request& request, Fault fault);
  Fault NextFault(const std::string& action) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  Account test_{{.account = std::string(kAccount)}};
  Account live_{
      {.account = std::string(kAccount), .livemode = true, .balance = {.id_infix = "live"}}};
  Account other_{{.account = std::string(kOtherAccount), .balance = {.id_infix = "other"}}};
  const std::map<std::string_view, Account*> accounts_ = {
      {kApiKey, &test_},  {kRotatedKey, &test_},        {kRestrictedKey, &test_},
      {kLiveKey, &live_}, {kOtherAccountsKey, &other_}, {kOtherAccountsRestrictedKey, &other_}};
  std::set<std::string> revoked_keys_;
  std::deque<Request> requests_;
  std::map<std::string, std::deque<Fault>> faults_;
  int held_ = 0;
  bool released_ = false;
  bool is_down_ = false;
  bool has_documented_limits_ = false;
  absl::Duration latency_;
  absl::Duration spacing_;
  absl::Time bucket_full_at_;
  Traffic traffic_;
  HttpServer http_;
};

}  // namespace oncepay::test
