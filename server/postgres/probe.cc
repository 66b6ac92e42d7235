#include "postgres/probe.h"

#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "postgres/migrator.h"
#include "postgres/postgres_sql.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

constexpr absl::Duration kPatience = absl::Seconds(3);

absl::Status Explained(const absl::Status& status, std::string_view explanation) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(explanation, ": ", status.message())};
}

}  // namespace

absl::Status CheckPostgresVersion(Session& session) {
  absl::Status verdict;
  ABSL_RETURN_IF_ERROR(session.Run(postgres_sql::kLosesCommits, {}, [&](const Row& row) {
    verdict = absl::FailedPreconditionError(
        absl::StrCat("PostgreSQL ", row.Text("version"),
                     " can confirm a commit that its synchronous standby lacks; upgrade it to ",
                     row.Text("needed"), " or later"));
  }));
  return verdict;
}

Probe::Probe(Pool& serving, bool needs_api_keys, std::function<void(const absl::Status&)> report)
    : serving_(serving),
      pool_(serving.database(), 1),
      needs_api_keys_(needs_api_keys),
      replica_id_(RandomHex(8)),
      report_(std::move(report)),
      thread_(absl::Seconds(1), [this] { Run(); }) {}

void Probe::Run() {
  const absl::Time deadline = absl::Now() + kPatience;
  absl::Status status = pool_.Insist(deadline, [&](Session& session) { return Check(session); });
  if (status.ok()) status = serving_.CheckConnected(absl::Now() + kPatience);
  if (std::exchange(last_, status) != status) {
    Log(status.ok() ? Level::kInfo : Level::kError,
        status.ok() ? "database is up" : "database is down", {{"error", status.message()}});
  }
  metrics::SetDatabaseUp(status.ok());
  report_(status);
}

absl::Status Probe::Check(Session& session) {
  // One statement looks for them all, and only a fault takes more.
  std::multimap<std::string, std::pair<std::string, std::string>> faults;
  ABSL_RETURN_IF_ERROR(session.Run(
      postgres_sql::kFindFaults,
      Params()
          .Set("version", std::string_view(ONCEPAY_VERSION))
          .Set("needs_api_keys", needs_api_keys_),
      [&](const Row& row) {
        faults.emplace(row.Text("fault"),
                       std::pair(row.Text("name"), row.TextOrNull("detail").value_or("")));
      }));
  absl::Status versions;
  if (faults.contains("release")) versions = CheckRelease(session);
  if (faults.contains("postgres")) versions.Update(CheckPostgresVersion(session));
  serving_.Refuse(versions.ok() ? versions : absl::UnavailableError(versions.message()));
  ABSL_RETURN_IF_ERROR(versions);

  std::set<std::string> warned = std::exchange(unsafe_settings_, {});
  for (const auto& [fault, what] : faults) {
    const auto& [name, detail] = what;
    if (fault == "table")
      return absl::FailedPreconditionError(absl::StrCat("the table ", name, " ", detail));
    unsafe_settings_.insert(name);
    if (warned.contains(name)) continue;
    Log(Level::kWarning, "a PostgreSQL setting can lose confirmed payments",
        {{"setting", name}, {"value", detail}});
  }
  // On Citus the locks would go to every worker, and one that is away fails only its own users.
  if (!session.IsCitus()) {
    ABSL_RETURN_IF_ERROR(Explained(
        session.Run(absl::StrCat(postgres_sql::kLockTables,
                                 needs_api_keys_ ? "AND EXISTS (SELECT FROM api_keys)" : "")),
        "a table stays locked"));
  }
  ABSL_RETURN_IF_ERROR(CheckDisk(session));
  // A commit that hangs keeps this row locked, so later checks do not pile up behind it.
  return Explained(
      session.Run(
          postgres_sql::kHeartbeat,
          Params().Set("id", replica_id_).Set("version", std::string_view(ONCEPAY_VERSION))),
      "a commit does not finish, as when the synchronous standby is away");
}

absl::Status Probe::CheckDisk(Session& session) {
  disk_was_full_ |= serving_.TakeFullDisk();
  if (!disk_was_full_) return absl::OkStatus();
  // Without the error's own text, which names another file each time.
  if (!session.Transact([&] { return session.RunScript(postgres_sql::kClaimDiskSpace); }).ok())
    return absl::UnavailableError("the database's disk is full");
  disk_was_full_ = false;
  return absl::OkStatus();
}

}  // namespace oncepay
