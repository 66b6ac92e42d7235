#include "auth/api_key.h"

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "auth/auth_sql.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/periodic.h"

namespace oncepay {
namespace {

constexpr std::string_view kPrefix = "opk_";
constexpr size_t kSecretBytes = 24;
constexpr absl::Duration kTrustFor = absl::Seconds(3);
// A key in steady use is checked again in the background, so its calls never wait.
constexpr absl::Duration kCheckAfter = absl::Seconds(1);
// A call may wait for the check before its own too, and both must fit in limits::kDatabaseWait.
constexpr absl::Duration kCheckTimeout = absl::Seconds(2);

absl::Status UnknownKey() {
  return InvalidCredential("The API key is unknown or has been revoked.");
}

class ApiKeyAuthenticator final : public Authenticator {
 public:
  explicit ApiKeyAuthenticator(Pool& pool)
      : pool_(pool), thread_(kTrustFor, [this] { CheckWanted(); }) {}

  void Authenticate(const Credentials& credentials, Reply<std::string> reply) override {
    const absl::StatusOr<std::string_view> secret = BearerToken(credentials.headers);
    if (!secret.ok()) return reply(secret.status());
    if (!secret->starts_with(kPrefix) || secret->size() != kPrefix.size() + (2 * kSecretBytes))
      return reply(UnknownKey());
    const std::string hash = Sha256(*secret);
    const absl::Time now = absl::Now();
    absl::ReleasableMutexLock lock(mutex_);
    const auto known = known_.find(hash);
    if (known == known_.end() || !known->second.IsTrusted(now)) {
      wanted_[hash].push_back(std::move(reply));
      return thread_.Wake();
    }
    if (now - known->second.checked > kCheckAfter &&
        !std::exchange(known->second.is_wanted, true)) {
      wanted_.try_emplace(hash);
      thread_.Wake();
    }
    std::string user = known->second.user;
    lock.Release();
    reply(std::move(user));
  }

 private:
  struct Known {
    std::string user;
    absl::Time checked;
    bool is_wanted = false;
    bool IsTrusted(absl::Time now) const { return absl::AbsDuration(now - checked) < kTrustFor; }
  };

  void CheckWanted() {
    const absl::Time now = absl::Now();
    decltype(wanted_) wanted;
    {
      const absl::MutexLock lock(mutex_);
      wanted.swap(wanted_);
      absl::erase_if(known_, [&](const auto& entry) { return !entry.second.IsTrusted(now); });
    }
    if (wanted.empty()) return;
    const absl::StatusOr<Rows> rows = pool_.Use(now + kCheckTimeout, [&](Session& session) {
      return session.Run(auth_sql::kFindKeys, Params().AddColumns(wanted, [](const auto& entry) {
        return Bytes{entry.first};
      }));
    });
    absl::flat_hash_map<std::string, std::string> users;
    if (rows.ok()) {
      for (const Row& row : *rows) users[row.Bytea(0)] = row.Text(1);
      const absl::MutexLock lock(mutex_);
      for (const auto& [hash, replies] : wanted) known_.erase(hash);
      for (const auto& [hash, user] : users) known_[hash] = {user, now};
    }
    for (auto& [hash, replies] : wanted) {
      absl::StatusOr<std::string> user = rows.ok() ? UnknownKey() : rows.status();
      if (const auto found = users.find(hash); found != users.end()) user = found->second;
      for (Reply<std::string>& reply : replies) reply(user);
    }
  }

  Pool& pool_;
  absl::Mutex mutex_;
  // Both by hash. Only real keys are ever known, and admission bounds the calls that wait.
  absl::flat_hash_map<std::string, Known> known_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, std::vector<Reply<std::string>>> wanted_ ABSL_GUARDED_BY(mutex_);
  Periodic thread_;
};

}  // namespace

std::unique_ptr<Authenticator> NewApiKeyAuthenticator(Pool& pool) {
  return std::make_unique<ApiKeyAuthenticator>(pool);
}

absl::StatusOr<std::string> CreateApiKey(Pool& pool, std::string_view user) {
  ABSL_ASSIGN_OR_RETURN(const std::string owner, ToUserId(user));
  std::string secret = std::string(kPrefix) + RandomHex(kSecretBytes);
  ABSL_RETURN_IF_ERROR(pool.Run(auth_sql::kCreateKey,
                                Params::Of("key_" + RandomHex(8), owner, Bytes{Sha256(secret)}))
                           .status());
  return secret;
}

absl::StatusOr<std::vector<ApiKey>> ListApiKeys(Pool& pool, std::string_view user) {
  ABSL_ASSIGN_OR_RETURN(const Rows rows, pool.Run(auth_sql::kListKeys, Params::Of(user)));
  std::vector<ApiKey> keys;
  for (const Row& row : rows)
    keys.push_back({std::string(row.Text(0)), std::string(row.Text(1)), row.Time(2), row.Bool(3)});
  return keys;
}

absl::StatusOr<size_t> RevokeApiKeys(Pool& pool, std::string_view id_or_secret,
                                     std::string_view user) {
  // A secret must not reach the database, whose log may show parameters.
  const std::string_view id = id_or_secret.starts_with(kPrefix) ? "" : id_or_secret;
  ABSL_ASSIGN_OR_RETURN(
      const Rows rows,
      pool.Run(auth_sql::kRevokeKeys, Params::Of(id, Bytes{Sha256(id_or_secret)}, user)));
  return rows.size();
}

}  // namespace oncepay
