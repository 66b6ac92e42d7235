#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"

namespace oncepay {

struct StripeOptions {
  std::string url = "https://api.stripe.com";
  std::string api_key;
  std::vector<std::string> webhook_secrets;

  // Whatever the URL.
  bool IsLive() const { return api_key.find("_live_") != std::string::npos; }
};

// The secrets in use, which can be replaced beside live traffic. Thread-safe.
class StripeAccess {
 public:
  explicit StripeAccess(StripeOptions options) : options_(std::move(options)) {}

  StripeOptions options() const {
    const absl::MutexLock lock(mutex_);
    return options_;
  }
  void Set(StripeOptions options) {
    const absl::MutexLock lock(mutex_);
    options_ = std::move(options);
  }

  void NoteRefusedKey() { key_was_refused_ = true; }
  // Whether that has been noted since the last call.
  bool TakeRefusedKey() { return key_was_refused_.exchange(false); }

 private:
  mutable absl::Mutex mutex_;
  StripeOptions options_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> key_was_refused_ = false;
};

}  // namespace oncepay
