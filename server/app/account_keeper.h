#pragma once

#include <atomic>
#include <optional>

#include "accounts/proof.h"
#include "app/settings.h"
#include "base/periodic.h"

namespace oncepay {

// Keeps a replica to the account that the database remembers. Once a second it takes up secrets
// whose files have changed, and proves the key anew if it or the account has, or if it was refused.
class AccountKeeper {
 public:
  AccountKeeper(const Settings& settings, Pool& pool)
      : settings_(settings), pool_(pool), stripe_(settings.stripe) {}
  ~AccountKeeper() { abandon_ = true; }

  // Both fail only if the replica's settings do not fit the database, and then change nothing.
  absl::Status CheckBeforeMigrating();
  absl::Status Start();

  // If it turns out later that they do not fit, the process gets a SIGTERM, and this says why.
  absl::Status Stop();

  const Proof& proof() const { return proof_; }
  StripeAccess& stripe() { return stripe_; }
  bool has_real_processor() const { return has_real_processor_; }

 private:
  absl::Status Refresh();
  StripeOptions ReadFiles();
  absl::Status Prove(const StripeOptions& stripe, absl::Duration timeout);
  void Report(const absl::Status& trouble);

  const Settings& settings_;
  Pool& pool_;
  StripeAccess stripe_;
  Proof proof_;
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
