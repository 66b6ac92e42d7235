#include "support/adyen_webhooks.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/crypto.h"
#include "support/rest.h"

namespace oncepay::test {

bool AdyenWebhooks::IsTokenWebhook(const Json& item) {
  return item.contains("type") && !item.contains("eventCode");
}

std::string AdyenWebhooks::Signature(std::string_view body, std::string_view hex_key) {
  std::string key;
  if (!absl::HexStringToBytes(hex_key, &key)) throw std::runtime_error("the key is not hex");
  return absl::Base64Escape(HmacSha256(key, body));
}

AdyenWebhooks::Json AdyenWebhooks::Signed(Json item, std::string_view hex_key) {
  if (IsTokenWebhook(item)) return item;
  Strings values;
  for (const char* path :
       {"/pspReference", "/originalReference", "/merchantAccountCode", "/merchantReference",
        "/amount/value", "/amount/currency", "/eventCode", "/success"}) {
    const Json value = item.value(Json::json_pointer(path), Json(""));
    values.push_back(value.is_string() ? value.get<std::string>() : value.dump());
  }
  item["additionalData"]["hmacSignature"] = Signature(absl::StrJoin(values, ":"), hex_key);
  return item;
}

std::string AdyenWebhooks::Envelope(const std::vector<Json>& items) {
  // Indented, so that a receiver that signs anything but the bytes fails.
  if (items.size() == 1 && IsTokenWebhook(items[0])) return items[0].dump(2);
  Json body = {{"live", "false"}, {"notificationItems", Json::array()}};
  for (const Json& item : items)
    body["notificationItems"].push_back({{"NotificationRequestItem", item}});
  return body.dump();
}

int AdyenWebhooks::Deliver(int port, std::string_view path, std::string_view body,
                           std::string_view hex_key) {
  Metadata headers = {{"Content-Type", "application/json; charset=utf-8"}};
  if (!hex_key.empty() && IsTokenWebhook(Json::parse(body, nullptr, false)))
    headers.emplace("hmacsignature", Signature(body, hex_key));
  return RestConnection(port, absl::Seconds(10))
      .Send(RenderRequest(absl::StrCat("POST ", path), headers, body))
      .Receive()
      .status;
}

void AdyenWebhooks::Queue(Json item) {
  item = Signed(std::move(item));
  const absl::MutexLock lock(queue_mutex_);
  queue_.push_back(std::move(item));
}

void AdyenWebhooks::SendWebhooksTo(const std::vector<int>& ports, const std::string& path,
                                   int senders) {
  senders_.clear();
  for (int i = 0; i < senders && !ports.empty(); ++i)
    senders_.emplace_back([=, this](const std::stop_token& stop) { Send(stop, ports, path); });
}

void AdyenWebhooks::Send(const std::stop_token& stop, const std::vector<int>& ports,
                         const std::string& path) {
  const auto has_work = [this] { return !queue_.empty(); };
  size_t turn = 0;
  size_t failures = 0;
  while (!stop.stop_requested()) {
    Json item;
    {
      const absl::MutexLock lock(queue_mutex_);
      if (!queue_mutex_.AwaitWithTimeout(absl::Condition(&has_work), absl::Milliseconds(20)))
        continue;
      item = std::move(queue_.front());
      queue_.pop_front();
      ++on_their_way_;
    }
    const int port = ports[turn++ % ports.size()];
    const bool is_delivered = Deliver(port, path, Envelope(std::vector<Json>(1, item))) / 100 == 2;
    // Once a round, so that one dead port does not slow the others.
    if (is_delivered) {
      failures = 0;
    } else if (++failures % ports.size() == 0) {
      absl::SleepFor(absl::Milliseconds(20));
    }
    const absl::MutexLock lock(queue_mutex_);
    --on_their_way_;
    if (!is_delivered) queue_.push_front(std::move(item));
  }
}

void AdyenWebhooks::AwaitDelivered() {
  Await("Adyen's webhooks to be delivered", [&] {
    const absl::MutexLock lock(queue_mutex_);
    return queue_.empty() && on_their_way_ == 0;
  });
}

std::vector<AdyenWebhooks::Json> AdyenWebhooks::TakeWebhooks() {
  const absl::MutexLock lock(queue_mutex_);
  std::vector<Json> items(queue_.begin(), queue_.end());
  queue_.clear();
  return items;
}

std::vector<AdyenWebhooks::Json> AdyenWebhooks::AwaitWebhooks(size_t count) {
  Await("Adyen's webhooks", [&] {
    const absl::MutexLock lock(queue_mutex_);
    return queue_.size() >= count;
  });
  return TakeWebhooks();
}

}  // namespace oncepay::test
