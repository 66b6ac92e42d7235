#include "auth/api_key.h"

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "auth/auth_sql.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/periodic.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

constexpr std::string_view kPrefix = "opk_";
constexpr size_t kSecretBytes = 24;
constexpr absl::Duration kTrustFor = absl::Seconds(3);
// A key in steady use is checked again in the background, so its calls never wait.
constexpr absl::Duration kCheckAfter = absl::Seconds(1);
// A call may wait for the check before its own too, and both must fit in limits::kDatabaseWait.
constexpr absl::Duration kCheckTimeout = absl::Seconds(2);

// As it is stored, which can never change.
std::string HashOf(std::string_view secret) { return Sha256(Sha256(secret)); }

absl::Status UnknownKey() {
  return InvalidCredential("The API key is unknown or has been revoked.");
}

class ApiKeyAuthenticator final : public Authenticator {
 public:
  explicit ApiKeyAuthenticator(Pool& pool)
      : pool_(pool),
        use_thread_(absl::Seconds(1), [this] { LogIfFailed("note the use of keys", NoteUses()); }),
        thread_(kTrustFor, [this] { CheckWanted(); }) {}

  void Authenticate(const Credentials& credentials, Reply<Identity> reply) override {
    const absl::StatusOr<std::string_view> secret = BearerToken(credentials.headers);
    if (!secret.ok()) return reply(secret.status());
    if (!secret->starts_with(kPrefix) || secret->size() != kPrefix.size() + (2 * kSecretBytes))
      return reply(UnknownKey());
    const std::string hash = HashOf(*secret);
    const absl::Time now = absl::Now();
    absl::ReleasableMutexLock lock(mutex_);
    const auto known = known_.find(hash);
    if (known == known_.end() || !known->second.IsTrusted(now)) {
      if (known == known_.end() && ++unproven_calls_ > limits::kUnprovenCalls) {
        lock.Release();
        return reply(Overloaded());
      }
      wanted_[hash].push_back(std::move(reply));
      return thread_.Wake();
    }
    if (now - known->second.checked > kCheckAfter &&
        !std::exchange(known->second.is_wanted, true)) {
      wanted_.try_emplace(hash);
      thread_.Wake();
    }
    Identity identity = known->second.identity;
    lock.Release();
    reply(std::move(identity));
  }

 private:
  struct Known {
    Identity identity;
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
      unproven_calls_ = 0;
    }
    if (wanted.empty()) return;
    absl::flat_hash_map<std::string, Identity> users;
    std::vector<std::string> unnoted;
    const absl::Status status = pool_.Insist(now + kCheckTimeout, [&](Session& session) {
      return session.Run(
          auth_sql::kFindKeys,
          Params().SetTable(
              "wanted", wanted,
              Column("secret_hash", [](const auto& entry) { return Bytes{entry.first}; })),
          [&](const Row& row) {
            const std::string_view scopes = row.Text("scopes");
            users[row.Bytea("secret_hash")] = {
                row.String("user_id"), scopes.empty() ? Scopes::All() : Scopes::Named(scopes),
                row.String("id")};
            if (!row.Bool("use_is_noted")) unnoted.push_back(row.String("id"));
          });
    });
    if (status.ok()) {
      const absl::MutexLock lock(mutex_);
      for (const auto& [hash, replies] : wanted) known_.erase(hash);
      for (const auto& [hash, user] : users) known_[hash] = {user, now};
      unnoted_.insert(unnoted.begin(), unnoted.end());
    }
    for (auto& [hash, replies] : wanted) {
      absl::StatusOr<Identity> user = status.ok() ? UnknownKey() : status;
      if (const auto found = users.find(hash); found != users.end()) user = found->second;
      for (Reply<Identity>& reply : replies) reply(user);
    }
  }

  // On a thread of its own, since a write can wait for a standby and no call may wait for that.
  absl::Status NoteUses() {
    decltype(unnoted_) ids;
    {
      const absl::MutexLock lock(mutex_);
      ids.swap(unnoted_);
    }
    if (ids.empty()) return absl::OkStatus();
    return pool_.Run(auth_sql::kNoteUses,
                     Params().SetTable("used", ids, Column("id", std::identity())));
  }

  Pool& pool_;
  absl::Mutex mutex_;
  // Both by hash. Only real keys are ever known, and admission bounds the calls that wait.
  absl::flat_hash_map<std::string, Known> known_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, std::vector<Reply<Identity>>> wanted_ ABSL_GUARDED_BY(mutex_);
  size_t unproven_calls_ ABSL_GUARDED_BY(mutex_) = 0;
  // Ids.
  absl::flat_hash_set<std::string> unnoted_ ABSL_GUARDED_BY(mutex_);
  Periodic use_thread_;
  Periodic thread_;
};

}  // namespace

std::unique_ptr<Authenticator> NewApiKeyAuthenticator(Pool& pool) {
  return std::make_unique<ApiKeyAuthenticator>(pool);
}

absl::StatusOr<std::string> CreateApiKey(Pool& pool, const ApiKey& key) {
  ABSL_ASSIGN_OR_RETURN(const Identity owner, UserNamed(key.user));
  Violations violations;
  violations.CheckText("--label", key.label, limits::kName);
  ABSL_RETURN_IF_ERROR(violations.ToStatus());
  std::string secret = std::string(kPrefix) + RandomHex(kSecretBytes);
  ABSL_RETURN_IF_ERROR(
      pool.Run(auth_sql::kCreateKey, Params()
                                         .Set("id", "key_" + RandomHex(8))
                                         .Set("user_id", owner.user)
                                         .Set("label", key.label)
                                         .Set("scopes", absl::StrJoin(key.scopes, " "))
                                         .Set("secret_hash", Bytes{HashOf(secret)})));
  return secret;
}

absl::StatusOr<std::vector<ApiKey>> ListApiKeys(Pool& pool, std::string_view user) {
  return pool.Insist([&](Session& session) {
    return session.Query(auth_sql::kListKeys, Params().Set("user_id", user), [](const Row& row) {
      return ApiKey{
          row.String("id"),       row.String("user_id"),
          row.String("label"),    absl::StrSplit(row.Text("scopes"), ' ', absl::SkipEmpty()),
          row.Time("created_at"), row.TimeOrNull("last_used_at"),
          row.Bool("revoked")};
    });
  });
}

absl::StatusOr<std::vector<ApiKey>> RevokeApiKeys(Pool& pool, std::string_view id_or_secret,
                                                  std::string_view user) {
  // A secret must not reach the database, whose log may show parameters.
  const std::string_view id = id_or_secret.starts_with(kPrefix) ? "" : id_or_secret;
  return pool.Insist([&](Session& session) {
    return session.Query(
        auth_sql::kRevokeKeys,
        Params().Set("id", id).Set("secret_hash", Bytes{HashOf(id_or_secret)}).Set("user_id", user),
        [](const Row& row) { return ApiKey{row.String("id"), row.String("user_id")}; });
  });
}

}  // namespace oncepay
