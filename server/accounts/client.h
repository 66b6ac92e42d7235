#pragma once

#include "absl/synchronization/mutex.h"
#include "accounts/proof.h"
#include "adapters/adapter.h"

namespace oncepay {

// What a replica holds of one account, so that its adapter need hold nothing. Thread-safe.
class AccountClient {
 public:
  // What all of a replica's accounts have in common.
  struct Shared {
    // For one step of a job; for a payer; for an answer, before a fallback is tried.
    absl::Duration timeout;
    absl::Duration action_timeout;
    absl::Duration failover_after;
    HttpClient http;
    absl::Mutex mutex;
    // Set once the replica listens.
    std::string public_url ABSL_GUARDED_BY(mutex);
  };
  struct Options {
    std::string name;
    std::string processor;
    const Adapter& adapter;
    ProcessorCredentials credentials;
    // Requests a second. Absent: the processor's documented limits.
    std::optional<int64_t> rate;
  };
  AccountClient(Options options, Shared& shared);

  const std::string& name() const { return options_.name; }
  const Adapter& adapter() const { return options_.adapter; }
  // Null if the processor takes any rate.
  Throttle* throttle() { return rate_ ? &throttle_ : nullptr; }
  Health& health() { return health_; }
  // Whether a fallback had better go first. A key that is not proven says nothing of that, since it
  // may be this replica's mistake alone.
  bool is_down() const {
    return is_proven() && health_.IsDown(absl::Now(), shared_.failover_after);
  }
  bool is_usable() const { return is_proven() && !is_down(); }

  Context NewContext(absl::Time deadline, std::string resource_id = "",
                     Throttle::Rank rank = Throttle::Rank::kRead);
  // What these credentials can find out, each question within `timeout`.
  KeyQuestions Questions(const ProcessorCredentials& credentials, absl::Duration timeout) const;

  ProcessorCredentials credentials() const;
  void SetCredentials(ProcessorCredentials credentials);

  // Account::id, once its credentials have been shown to be that account's. While it is empty, the
  // replica leaves all of the account's work to others.
  std::string proven_id() const;
  bool is_proven() const { return is_proven_; }
  void SetProvenId(std::string id);

 private:
  const Options options_;
  Shared& shared_;
  const std::optional<RateLimits> rate_;
  Throttle throttle_;
  Health health_;
  std::atomic<bool> is_proven_ = false;
  mutable absl::Mutex mutex_;
  ProcessorCredentials credentials_ ABSL_GUARDED_BY(mutex_);
  std::string proven_id_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace oncepay
