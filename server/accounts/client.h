#pragma once

#include "absl/synchronization/mutex.h"
#include "accounts/accounts.h"
#include "adapters/adapter.h"

namespace oncepay {

// What a replica holds of one account, so that its adapter need hold nothing. Thread-safe.
class AccountClient {
 public:
  struct Options {
    std::string name;
    const Adapter& adapter;
    ProcessorCredentials credentials;
    // Requests a second. Absent: the processor's documented limits.
    std::optional<int> rate;
    // For one step of a job; for a payer.
    absl::Duration timeout;
    absl::Duration action_timeout;
  };
  AccountClient(Options options, HttpClient& http);

  const std::string& name() const { return options_.name; }
  const Adapter& adapter() const { return options_.adapter; }
  absl::Duration timeout() const { return options_.timeout; }
  // Null if the processor takes any rate.
  Throttle* throttle() { return rate_ ? &throttle_ : nullptr; }

  Context NewContext(absl::Time deadline, std::string resource_id = "",
                     Throttle::Rank rank = Throttle::Rank::kRead);
  // What these credentials can find out, each question within `timeout`.
  KeyQuestions Questions(const ProcessorCredentials& credentials, absl::Duration timeout) const;

  ProcessorCredentials credentials() const;
  void SetCredentials(ProcessorCredentials credentials);
  void SetPublicUrl(std::string url);
  // Whether the processor has refused the key since the last call.
  bool TakeRefusedKey() { return key_was_refused_.exchange(false); }

  // Account::id, once this replica has shown that its credentials are that account's. While it is
  // empty, the replica leaves all of the account's work to others.
  std::string proven_id() const;
  bool is_proven() const { return !proven_id().empty(); }
  void SetProvenId(std::string id);

 private:
  const Options options_;
  HttpClient& http_;
  const std::optional<RateLimits> rate_;
  Throttle throttle_;
  std::atomic<bool> key_was_refused_ = false;
  mutable absl::Mutex mutex_;
  ProcessorCredentials credentials_ ABSL_GUARDED_BY(mutex_);
  std::string public_url_ ABSL_GUARDED_BY(mutex_);
  std::string proven_id_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace oncepay
