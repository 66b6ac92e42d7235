#pragma once

#include <deque>
#include <nlohmann/json.hpp>

#include "absl/synchronization/mutex.h"
#include "support/process.h"

namespace oncepay::test {

// Adyen's queue of webhooks. An item is a NotificationRequestItem, or the whole body of a token's
// webhook, which has no envelope and is signed only as it is delivered.
class AdyenWebhooks {
 public:
  using Json = nlohmann::json;
  static constexpr std::string_view kHmacKey =
      "00FF6C6F6F706261636B00FF6C6F6F706261636B00FF6C6F6F706261636B00FF";

  static bool IsTokenWebhook(const Json& item);
  // The header hmacsignature of a token's webhook.
  static std::string Signature(std::string_view body, std::string_view hex_key = kHmacKey);
  static Json Signed(Json item, std::string_view hex_key = kHmacKey);
  static std::string Envelope(const std::vector<Json>& items);
  // Posts to a loopback port, and returns the status; 0 if there was no answer. A token's
  // webhook is signed with `hex_key`, unless that is empty.
  static int Deliver(int port, std::string_view path, std::string_view body,
                     std::string_view hex_key = kHmacKey);

  // Delivers from now on, oldest first, trying the ports in turn until one answers 2xx. Several
  // senders keep up with more, but not in order. Another call replaces this one; no ports stop it.
  void SendWebhooksTo(const std::vector<int>& ports, const std::string& path, int senders = 1);
  // Until nothing is queued or on its way.
  void AwaitDelivered();
  // These two empty the queue, the second once it has at least `count`.
  std::vector<Json> TakeWebhooks();
  std::vector<Json> AwaitWebhooks(size_t count);

 protected:
  void Queue(Json item);

 private:
  void Send(const std::stop_token& stop, const std::vector<int>& ports, const std::string& path);

  absl::Mutex queue_mutex_;
  std::deque<Json> queue_;
  int on_their_way_ = 0;
  std::vector<std::jthread> senders_;
};

}  // namespace oncepay::test
