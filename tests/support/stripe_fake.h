#pragma once

#include <deque>
#include <memory>
#include <set>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "support/http_server.h"
#include "support/stripe_book.h"

namespace oncepay::test {

// Stripe's HTTP API on loopback: a StripeBook behind Stripe's idempotency keys, and faults.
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
  };
  struct Request {
    std::string action;
    std::string method;
    std::string path;
    StripeForm form;
    std::string key;
    std::string version;
    std::string content_type;
  };
  static constexpr std::string_view kApiKey = "sk_test_loopback";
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
  Strings Flags() const;

  // For the next requests of an action, or with "", of any.
  void Inject(const std::string& action, Fault fault, int times = 1);
  // Every answer takes this long, but for a 429.
  void SetLatency(absl::Duration latency);
  // A token bucket of a second's requests, as Stripe describes its limiter. Past it, 429.
  void SetRateLimit(double a_second);
  struct Traffic {
    int accepted = 0;
    int refused = 0;
  };
  Traffic traffic();
  void ClearFaults();
  void AwaitHeld();
  void Release();
  void ForgetKeys();

  StripeBook book();
  void Edit(const std::function<void(StripeBook&)>& edit);
  // The last 10,000, of one action or of all but the two lists that are read again and again.
  std::vector<Request> requests(std::string_view action = "");

 private:
  std::optional<StripeReply> Handle(const Request& request);
  // The request's latency; nothing if it is over the limit.
  std::optional<absl::Duration> Admit();
  Fault NextFault(const std::string& action) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  StripeBook book_;
  std::deque<Request> requests_;
  std::map<std::string, std::deque<Fault>> faults_;
  std::map<std::string, std::pair<StripeForm, StripeReply>> answers_by_key_;
  std::set<std::string> keys_in_use_;
  bool released_ = false;
  absl::Duration latency_;
  absl::Duration spacing_;
  absl::Time bucket_full_at_;
  Traffic traffic_;
  HttpServer http_;
};

}  // namespace oncepay::test
