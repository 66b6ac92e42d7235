#include "accounts/directory.h"

#include "accounts/accounts_sql.h"
#include "base/backoff.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

constexpr absl::Duration kProbeTimeout = absl::Seconds(3);

// Any answer ends an outage. With an id, a good one also shows that the key is valid again.
Task<bool> AskAgain(AccountDirectory::Client client, std::string id) {
  const Context context =
      client->NewContext(absl::Now() + kProbeTimeout, "", Throttle::Rank::kCheckout);
  const absl::StatusOr<std::string> identity = co_await client->adapter().ReadIdentity(context);
  if (identity.ok() && !id.empty()) client->SetProvenId(std::move(id));
  co_return identity.ok();
}

}  // namespace

AccountDirectory::AccountDirectory(Options options)
    : options_(std::move(options)),
      shared_{options_.timeout, options_.action_timeout, options_.failover_after, HttpClient()} {
  if (!options_.processor.empty())
    of_flags_ = NewClient(options_.processor, options_.processor, options_.credentials);
  Install("", {});
}

AccountDirectory::Client AccountDirectory::NewClient(const std::string& name,
                                                     const std::string& processor,
                                                     ProcessorCredentials credentials,
                                                     std::optional<int64_t> rate) {
  return std::make_shared<AccountClient>(
      AccountClient::Options{name, processor, *options_.adapter_of(processor),
                             std::move(credentials), rate ? rate : options_.rate},
      shared_);
}

absl::Status AccountDirectory::Refresh(Session& session) {
  const absl::MutexLock lock(refresh_mutex_);
  const std::string known = snapshot()->version;
  std::string version;
  std::vector<Account> rows;
  ABSL_RETURN_IF_ERROR(session.Run(accounts_sql::kListIfChanged, Params().Set("version", known),
                                   [&](const Row& row) {
                                     version = row.Text("version");
                                     if (row.TextOrNull("name")) rows.push_back(ReadAccount(row));
                                   }));
  if (version != known) Install(std::move(version), std::move(rows));
  return absl::OkStatus();
}

AccountDirectory::Entry AccountDirectory::EntryFor(Account row, const Snapshot* before,
                                                   absl::Status& trouble) {
  if (row.name == options_.processor) return {std::move(row), of_flags_};
  if (!row.is_added()) return {std::move(row)};
  Entry entry;
  if (before != nullptr && before->entries.contains(row.name) &&
      before->entries.at(row.name).row.id == row.id)
    entry = before->entries.at(row.name);
  const absl::StatusOr<ProcessorCredentials> credentials = keys_.Open(row);
  entry.is_sealed_away = !credentials.ok();
  trouble.Update(credentials.status());
  if (credentials.ok() && (entry.client == nullptr || entry.client->credentials() != *credentials ||
                           entry.row.rate != row.rate)) {
    entry.client = NewClient(row.name, row.processor, *credentials, row.rate);
    // The command that sealed them has proved them.
    entry.client->SetProvenId(row.id);
  }
  entry.row = std::move(row);
  return entry;
}

void AccountDirectory::Install(std::string version, std::vector<Account> rows) {
  // A replica takes calls before its key has been shown to be valid.
  if (of_flags_ != nullptr && std::ranges::count(rows, options_.processor, &Account::name) == 0)
    rows.push_back({.name = options_.processor, .processor = options_.processor});
  const std::shared_ptr<const Snapshot> before = snapshot();
  auto next = std::make_shared<Snapshot>();
  next->version = std::move(version);
  std::vector<AccountTerms> terms;
  for (const Account& row : rows) {
    const Adapter* adapter = options_.adapter_of(row.processor);
    if (adapter == nullptr) continue;
    const Client client =
        (next->entries[row.name] = EntryFor(row, before.get(), next->trouble)).client;
    const Adapter::Abilities abilities = adapter->abilities();
    terms.push_back({row.name, row.processor, row.users, row.currencies, row.priority,
                     row.is_disabled, row.live.value_or(false),
                     !row.is_added() && client == nullptr, abilities.prepares_charges,
                     abilities.authorizes_first, abilities.can_read, abilities.saves_only_on_page,
                     [client] { return client != nullptr && client->is_down(); }});
  }
  next->routing.emplace(std::move(terms), options_.failover_after, of_flags_ != nullptr);
  const absl::MutexLock lock(mutex_);
  snapshot_ = std::move(next);
}

Sweep AccountDirectory::Watcher() {
  const auto run = [this,
                    logged = absl::OkStatus()](Session& session) mutable -> absl::StatusOr<bool> {
    ABSL_RETURN_IF_ERROR(Refresh(session));
    const std::shared_ptr<const Snapshot> now = snapshot();
    if (std::exchange(logged, now->trouble) != now->trouble && !logged.ok())
      Log(Level::kError, "an account's work is left to other replicas",
          {{"cause", logged.message()}});
    for (const auto& [name, entry] : now->entries) Watch(entry);
    return false;
  };
  return {"watch the accounts", absl::Seconds(1), run};
}

void AccountDirectory::Watch(const Entry& entry) {
  const auto& [row, client, is_sealed_away] = entry;
  const bool is_ours_to_prove = row.is_added() && client != of_flags_;
  if (client != nullptr && is_ours_to_prove && client->health().TakeRefusedKey() &&
      client->is_proven()) {
    client->SetProvenId("");
    Log(Level::kError, "the processor refuses an account's key; see `oncepayd accounts update`",
        {{"account", row.name}});
  }
  if (is_ours_to_prove || is_sealed_away)
    metrics::SetProcessorKeyProven(row.name, !is_sealed_away && client->is_proven());
  if (client == nullptr) return;
  metrics::SetProcessorDown(row.name, client->is_down());
  if (client->is_usable() || !(is_ours_to_prove || client->is_proven())) {
    probes_.erase(row.name);
  } else if (Probe& probe = probes_[row.name]; absl::Now() >= probe.next_at) {
    probe.next_at = absl::Now() + Backoff(++probe.tries, absl::Seconds(5));
    Spawn(AskAgain(client, is_ours_to_prove ? row.id : ""), [](bool) {});
  }
}

std::shared_ptr<const AccountDirectory::Snapshot> AccountDirectory::snapshot() const {
  const absl::ReaderMutexLock lock(mutex_);
  return snapshot_;
}

std::shared_ptr<const Routing> AccountDirectory::routing() const {
  const std::shared_ptr<const Snapshot> now = snapshot();
  return {now, &now->routing.value()};
}

std::optional<Account> AccountDirectory::RowOf(std::string_view name) const {
  const std::shared_ptr<const Snapshot> now = snapshot();
  const auto found = now->entries.find(name);
  return found == now->entries.end() ? std::nullopt : std::optional(found->second.row);
}

AccountDirectory::Client AccountDirectory::Find(std::string_view name) const {
  const std::shared_ptr<const Snapshot> now = snapshot();
  const auto found = now->entries.find(name);
  return found == now->entries.end() ? nullptr : found->second.client;
}

std::vector<AccountDirectory::Client> AccountDirectory::clients() const {
  const std::shared_ptr<const Snapshot> now = snapshot();
  std::vector<Client> all;
  for (const auto& [name, entry] : now->entries) {
    if (entry.client != nullptr) all.push_back(entry.client);
  }
  return all;
}

}  // namespace oncepay
