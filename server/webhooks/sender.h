#pragma once

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "webhooks/request.h"

namespace oncepay {

// An endpoint that this replica delivers to. The sender's mutex guards all that changes.
struct Stream {
  explicit Stream(Endpoint found) : endpoint(std::move(found)), window(endpoint) {}

  const Endpoint endpoint;
  Window window;
  absl::Time may_send_until = absl::InfinitePast();
};

// Sends what the windows of streams offer, and shares the deliveries in flight among users. A slow
// receiver holds no thread. Thread-safe.
class Sender {
 public:
  // Past a bound on memory, only events of this size are read or sent.
  static constexpr size_t kSmallEventBytes = 2 << 10;

  Sender(WebhookOptions options, SigningKeys keys)
      : options_(std::move(options)), keys_(std::move(keys)) {}
  ~Sender() { Close(); }

  absl::Mutex& mutex() { return mutex_; }
  HttpClient& http() { return http_; }

  std::shared_ptr<Stream> Open(Endpoint endpoint);
  // Nothing more is sent to it.
  void Forget(Stream& stream);
  // Of those that are open.
  size_t CountStreams();
  size_t CountBytes();

  // Goes on by itself, for as long as answers come and the window has more.
  void Send(const std::shared_ptr<Stream>& stream);
  // Abandons what is in flight, which then counts neither as delivered nor as failed.
  void Close();

 private:
  bool HasRoom(const Stream& stream) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Report(const std::shared_ptr<Stream>& stream, const pb::Event& event,
              const DeliveryResult& result);

  const WebhookOptions options_;
  const SigningKeys keys_;
  std::atomic<bool> is_closed_ = false;
  absl::Mutex mutex_;
  absl::flat_hash_set<const Stream*> open_ ABSL_GUARDED_BY(mutex_);
  // What is in flight.
  absl::flat_hash_map<std::string, size_t> count_by_user_ ABSL_GUARDED_BY(mutex_);
  size_t count_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  // On a busy machine, callers come first.
  HttpClient http_{/*niceness=*/5};
};

}  // namespace oncepay
