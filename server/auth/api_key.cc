#include "auth/api_key.h"

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "audit/audit.h"
#include "auth/auth_sql.h"
#include "auth/identity_cache.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/periodic.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

constexpr std::string_view kPrefix = "opk_";
constexpr size_t kSecretBytes = 24;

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
        cache_(pool, std::bind_front(&ApiKeyAuthenticator::FindKeys, this), UnknownKey()) {}

  void Authenticate(const Credentials& credentials, Reply<Identity> reply) override {
    const absl::StatusOr<std::string_view> secret = BearerToken(credentials.headers);
    if (!secret.ok()) return reply(secret.status());
    if (!secret->starts_with(kPrefix) || secret->size() != kPrefix.size() + (2 * kSecretBytes))
      return reply(UnknownKey());
    cache_.LookUp(HashOf(*secret), std::move(reply));
  }

 private:
  absl::Status FindKeys(Session& session, const std::vector<std::string>& hashes,
                        IdentityCache::Identities& found) {
    return session.Run(
        auth_sql::kFindKeys,
        Params().SetTable(
            "wanted", hashes,
            Column("secret_hash", [](const std::string& hash) { return Bytes{hash}; })),
        [&](const Row& row) {
          const std::string_view scopes = row.Text("scopes");
          found[row.Bytea("secret_hash")] = {
              row.String("user_id"),
              scopes.empty() ? Scopes::OfAUser() : Scopes::Named(scopes, /*are_operators=*/true),
              {row.String("id"), row.String("label")}};
          const absl::MutexLock lock(mutex_);
          if (!row.Bool("use_is_noted")) unnoted_.insert(row.String("id"));
        });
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
  // Ids.
  absl::flat_hash_set<std::string> unnoted_ ABSL_GUARDED_BY(mutex_);
  Periodic use_thread_;
  IdentityCache cache_;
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
  ABSL_RETURN_IF_ERROR(RunAudited(pool, auth_sql::kCreateKey,
                                  Params()
                                      .Set("id", "key_" + RandomHex(8))
                                      .Set("user_id", owner.user)
                                      .Set("label", key.label)
                                      .Set("scopes", absl::StrJoin(key.scopes, " "))
                                      .Set("secret_hash", Bytes{HashOf(secret)}),
                                  [&](const Row& row) {
                                    return AuditEntry{CommandActor(), "key.create",
                                                      row.String("id"), owner.user};
                                  }));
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
  std::map<std::string, std::string> users;
  ABSL_RETURN_IF_ERROR(RunAudited(
      pool, auth_sql::kRevokeKeys,
      Params().Set("id", id).Set("secret_hash", Bytes{HashOf(id_or_secret)}).Set("user_id", user),
      [&](const Row& row) -> std::optional<AuditEntry> {
        users[row.String("id")] = row.Text("user_id");
        if (!row.Bool("is_new")) return std::nullopt;
        return AuditEntry{CommandActor(), "key.revoke", row.String("id"), row.String("user_id")};
      }));
  std::vector<ApiKey> revoked;
  revoked.reserve(users.size());
  for (const auto& [key, owner] : users) revoked.push_back({key, owner});
  return revoked;
}

}  // namespace oncepay
