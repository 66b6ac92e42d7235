#pragma once

#include <atomic>
#include <optional>

#include "accounts/client.h"
#include "app/settings.h"
#include "base/periodic.h"

namespace oncepay {

// Of the account that the settings name.
AccountClient::Options AccountOptions(const Settings& settings);

// Keeps a replica to the account that the database remembers. Once a second it takes up secrets
// whose files have changed, and proves the key anew if it or the account has, or if it was refused.
class AccountKeeper {
 public:
  AccountKeeper(const Settings& settings, Pool& pool)
      : settings_(settings), pool_(pool), account_(AccountOptions(settings), http_) {}
  ~AccountKeeper() { Abandon(); }

  // Both fail only if the replica's settings do not fit the database, and then change nothing.
  absl::Status CheckBeforeMigrating();
  absl::Status Start();

  // If it turns out later that they do not fit, the process gets a SIGTERM, and this says why.
  absl::Status Stop();

  // Ends all requests to the processor, present and future.
  void Abandon();

  // Without a processor, it only holds Stripe's webhook secrets.
  AccountClient& account() { return account_; }
  bool has_real_processor() const { return has_real_processor_; }

 private:
  absl::Status Refresh();
  ProcessorCredentials ReadFiles();
  absl::Status Prove(const ProcessorCredentials& stripe, absl::Duration timeout);
  void Report(const absl::Status& trouble);

  const Settings& settings_;
  Pool& pool_;
  HttpClient http_;
  AccountClient account_;
  std::atomic<bool> has_real_processor_ = false;
  std::atomic<bool> abandon_ = false;

  // These are only the thread's.
  Proven proven_;
  std::string last_key_;
  int64_t failures_ = 0;
  absl::Time next_try_;
  absl::Status trouble_;
  absl::Status file_trouble_;
  absl::Status refusal_;

  std::optional<Periodic> thread_;
};

}  // namespace oncepay
