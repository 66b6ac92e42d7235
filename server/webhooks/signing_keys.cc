#include "webhooks/signing_keys.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/audit.h"
#include "base/crypto.h"
#include "telemetry/log.h"
#include "webhooks/webhooks_sql.h"

namespace oncepay {
namespace {

using Strings = std::vector<std::string>;

// It is stored, so this can never change.
std::string IdOf(const std::string& key) {
  return absl::BytesToHexString(HmacSha256(key, "oncepay signing key").substr(0, 8));
}

// Returns the id of the key of endpoints that name none. Only the last of several once counted.
absl::StatusOr<std::string> Remember(Pool& pool, const Strings& keys, bool replaces,
                                     bool replaces_inherited = false) {
  std::string inherited;
  ABSL_RETURN_IF_ERROR(RunAudited(pool, webhooks_sql::kRememberKey,
                                  Params()
                                      .Set("fingerprint", IdOf(keys.front()))
                                      .Set("inherited", IdOf(keys.back()))
                                      .Set("replaces", replaces)
                                      .Set("replaces_inherited", replaces_inherited),
                                  [&](const Row& row) -> std::optional<AuditEntry> {
                                    inherited = row.Text("inherited");
                                    if (!replaces) return std::nullopt;
                                    return AuditEntry{CommandActor(), "webhook.adopt_key",
                                                      IdOf(keys.front())};
                                  }));
  return inherited;
}

absl::StatusOr<int64_t> CountEndpointsOfOtherKeys(Pool& pool, const Strings& ids) {
  return pool.Insist([&](Session& session) {
    return session.QueryOne(webhooks_sql::kCountOfOtherKeys,
                            Params().SetTable("keys", ids, Column("id", std::identity())),
                            [](const Row& row) { return row.Int("count"); });
  });
}

}  // namespace

absl::Status CheckSigningKeys(Pool& pool, const Strings& keys) {
  bool has_table = false;
  ABSL_RETURN_IF_ERROR(pool.Run("SELECT WHERE to_regclass('signing_key') IS NOT NULL", {},
                                [&](const Row&) { has_table = true; }));
  if (keys.empty() || !has_table) return absl::OkStatus();
  Strings ids;
  std::ranges::transform(keys, std::back_inserter(ids), IdOf);
  std::string remembered = ids.front();
  ABSL_RETURN_IF_ERROR(pool.Run("SELECT fingerprint FROM signing_key", {},
                                [&](const Row& row) { remembered = row.Text("fingerprint"); }));
  if (std::ranges::count(ids, remembered) > 0) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "this database's --webhook-signing-key has the id ", remembered, ", and this replica's has ",
      absl::StrJoin(ids, " or "),
      "; give it the other replicas' key, or to replace that, run `oncepayd webhooks adopt-key`"));
}

absl::StatusOr<int64_t> AdoptSigningKey(Pool& pool, const Strings& keys, bool is_inherited) {
  ABSL_ASSIGN_OR_RETURN(const std::string inherited,
                        Remember(pool, keys, /*replaces=*/true, is_inherited));
  Strings ids = {IdOf(keys.front())};
  if (inherited == ids.front()) ids.emplace_back();
  return CountEndpointsOfOtherKeys(pool, ids);
}

absl::StatusOr<SigningKeys> SigningKeys::Register(Pool& pool, const Strings& keys) {
  ABSL_ASSIGN_OR_RETURN(const std::string inherited, Remember(pool, keys, /*replaces=*/false));
  ABSL_RETURN_IF_ERROR(CheckSigningKeys(pool, keys));
  SigningKeys held;
  held.first_id_ = IdOf(keys.front());
  for (const std::string& key : keys) {
    held.keys_by_id_[IdOf(key)] = key;
    if (IdOf(key) == inherited) held.keys_by_id_[""] = key;
  }
  ABSL_ASSIGN_OR_RETURN(const int64_t others, CountEndpointsOfOtherKeys(pool, held.ids()));
  if (others > 0) {
    Log(Level::kWarning,
        "this replica lacks the signing key of some webhook endpoints, and will not deliver to "
        "them until their secrets are rotated",
        {{"endpoints", absl::StrCat(others)}});
  }
  return held;
}

Strings SigningKeys::ids() const {
  Strings all;
  all.reserve(keys_by_id_.size());
  for (const auto& [id, key] : keys_by_id_) all.push_back(id);
  return all;
}

std::optional<std::string> SigningKeys::SecretOf(const std::string& key_id, std::string_view user,
                                                 std::string_view endpoint, int version) const {
  const auto key = keys_by_id_.find(key_id);
  if (key == keys_by_id_.end()) return std::nullopt;
  // Receivers hold these: it can never change.
  return HmacSha256(key->second,
                    absl::StrCat("oncepay webhook secret\n", endpoint, "\n", version, "\n", user));
}

}  // namespace oncepay
