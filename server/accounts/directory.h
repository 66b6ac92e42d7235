#pragma once

#include <memory>

#include "accounts/client.h"
#include "accounts/sealing.h"
#include "domain/routing.h"
#include "jobs/runner.h"

namespace oncepay {

// The accounts as this replica knows them, with a client for each whose credentials it has. An idle
// account costs it no thread, statement or request of its own. Thread-safe.
class AccountDirectory {
 public:
  using Client = std::shared_ptr<AccountClient>;
  struct Options {
    // Null for a processor of a later release.
    std::function<const Adapter*(std::string_view processor)> adapter_of;
    std::vector<std::string> secrets_keys;
    std::optional<int64_t> rate;
    absl::Duration timeout;
    absl::Duration action_timeout;
    absl::Duration failover_after;
    // Of the account that the flags describe, if any.
    std::string processor;
    ProcessorCredentials credentials;
  };
  explicit AccountDirectory(Options options);

  // Takes up what has changed in the database.
  absl::Status Refresh(Session& session);
  // Does that once a second, and asks the accounts that are down or refuse their key whether they
  // still do.
  Sweep Watcher();
  // An error if the secrets keys do not open all credentials.
  absl::Status trouble() const { return snapshot()->trouble; }

  std::shared_ptr<const Routing> routing() const;
  std::optional<Account> RowOf(std::string_view name) const;
  // Null unless this replica has its credentials.
  Client Find(std::string_view name) const;
  std::vector<Client> clients() const;
  // Null without --processor. Its owner proves it.
  const Client& of_flags() const { return of_flags_; }
  // For credentials that have yet to be stored.
  Client NewClient(const std::string& name, const std::string& processor,
                   ProcessorCredentials credentials, std::optional<int64_t> rate = std::nullopt);

  const Options& options() const { return options_; }
  const SecretsKeys& keys() const { return keys_; }
  void SetPublicUrl(std::string url) {
    const absl::MutexLock lock(shared_.mutex);
    shared_.public_url = std::move(url);
  }
  // Ends all requests to processors, present and future.
  void Abandon() { shared_.http.Close(); }

 private:
  struct Entry {
    Account row;
    Client client;
    // Its client, if any, has earlier credentials.
    bool is_sealed_away = false;
  };
  struct Snapshot {
    std::string version;
    absl::flat_hash_map<std::string, Entry> entries;
    std::optional<Routing> routing;
    absl::Status trouble;
  };
  struct Probe {
    int64_t tries = 0;
    absl::Time next_at;
  };

  std::shared_ptr<const Snapshot> snapshot() const;
  void Install(std::string version, std::vector<Account> rows);
  Entry EntryFor(Account row, const Snapshot* before, absl::Status& trouble);
  void Watch(const Entry& entry);

  const Options options_;
  const SecretsKeys keys_{options_.secrets_keys};
  AccountClient::Shared shared_;
  Client of_flags_;
  // Held throughout a refresh, so that an older one cannot overtake a newer.
  absl::Mutex refresh_mutex_;
  mutable absl::Mutex mutex_;
  std::shared_ptr<const Snapshot> snapshot_ ABSL_GUARDED_BY(mutex_);
  // Only the watcher's.
  absl::flat_hash_map<std::string, Probe> probes_;
};

}  // namespace oncepay
