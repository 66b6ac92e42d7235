#pragma once

#include <atomic>
#include <map>
#include <optional>

#include "app/processors.h"
#include "base/periodic.h"

namespace oncepay {

// Keeps the account that a replica's flags describe to the one that the database remembers. Once a
// second it takes up secrets whose files have changed, and proves the key anew if it or the account
// has, or if it was refused.
class AccountKeeper {
 public:
  AccountKeeper(const Settings& settings, Pool& pool, AccountDirectory& accounts)
      : settings_(settings), pool_(pool), accounts_(accounts), account_(accounts.of_flags()) {}
  ~AccountKeeper() { Abandon(); }

  // Both fail only if the replica's settings do not fit the database, and then change nothing.
  absl::Status CheckBeforeMigrating();
  absl::Status Start();

  // If it turns out later that they do not fit, the process gets a SIGTERM, and this says why.
  absl::Status Stop();

  // Ends all requests to processors, present and future.
  void Abandon();

  // What the flags and their files last said of a processor, even if it is not this replica's.
  ProcessorCredentials CredentialsOf(std::string_view processor) const;

 private:
  void Keep();
  absl::Status Refresh();
  absl::Status CheckProof();
  void ReadFiles();
  absl::Status Prove(const ProcessorCredentials& credentials, absl::Duration timeout);
  void Report(const absl::Status& trouble);

  const Settings& settings_;
  Pool& pool_;
  AccountDirectory& accounts_;
  // Null without --processor.
  const AccountDirectory::Client account_;
  std::atomic<bool> abandon_ = false;
  mutable absl::Mutex mutex_;
  std::map<std::string, ProcessorCredentials, std::less<>> from_files_ ABSL_GUARDED_BY(mutex_);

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
