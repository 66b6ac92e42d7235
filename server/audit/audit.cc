#include "audit/audit.h"

#include <pwd.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "audit/audit_sql.h"
#include "base/crypto.h"

namespace oncepay {

absl::Status Audit(Session& session, const std::vector<AuditEntry>& entries) {
  if (entries.empty()) return absl::OkStatus();
  return session.Run(
      audit_sql::kWrite,
      Params().SetTable(
          "entries", entries, Column("user_id", &AuditEntry::user),
          Column("id", [](const AuditEntry&) { return NewId("aud_"); }),
          Column("actor", [](const AuditEntry& entry) { return entry.actor.id; }),
          Column("actor_label", [](const AuditEntry& entry) { return entry.actor.label; }),
          Column("action", &AuditEntry::action), Column("resource_id", &AuditEntry::resource_id),
          Column("payment_id", &AuditEntry::payment_id)));
}

Actor CommandActor() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const passwd* login = getpwuid(getuid());
  return {"oncepayd", absl::StrCat(login != nullptr ? login->pw_name : absl::StrCat(getuid()), "@",
                                   host.data())};
}

absl::Status RunAudited(Pool& pool, std::string_view sql, const Params& params,
                        absl::FunctionRef<std::optional<AuditEntry>(const Row&)> describe) {
  return pool.Transact([&](Session& session) -> absl::Status {
    std::vector<AuditEntry> entries;
    ABSL_RETURN_IF_ERROR(session.Run(sql, params, [&](const Row& row) {
      if (std::optional<AuditEntry> entry = describe(row)) entries.push_back(*std::move(entry));
    }));
    return Audit(session, entries);
  });
}

}  // namespace oncepay
