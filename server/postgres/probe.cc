#include "postgres/probe.h"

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
      thread_(absl::Milliseconds(500), [this] { Run(); }) {}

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
  absl::Status versions = CheckRelease(session);
  if (versions.ok()) versions = CheckPostgresVersion(session);
  if (versions.ok()) serving_.Refuse(absl::OkStatus());
  if (absl::IsFailedPrecondition(versions))
    serving_.Refuse(absl::UnavailableError(versions.message()));
  ABSL_RETURN_IF_ERROR(versions);
  ABSL_RETURN_IF_ERROR(WarnOfUnsafeSettings(session));
  ABSL_RETURN_IF_ERROR(CheckTables(session));
  ABSL_RETURN_IF_ERROR(CheckDisk(session));
  // A commit that hangs keeps this row locked, so later checks do not pile up behind it.
  return Explained(
      session.Run(
          postgres_sql::kHeartbeat,
          Params().Set("id", replica_id_).Set("version", std::string_view(ONCEPAY_VERSION))),
      "a commit does not finish, as when the synchronous standby is away");
}

absl::Status Probe::WarnOfUnsafeSettings(Session& session) {
  std::set<std::string> unsafe;
  ABSL_RETURN_IF_ERROR(session.Run(postgres_sql::kUnsafeSettings, {}, [&](const Row& row) {
    unsafe.insert(row.String("name"));
    if (unsafe_settings_.contains(row.String("name"))) return;
    Log(Level::kWarning, "a PostgreSQL setting can lose confirmed payments",
        {{"setting", row.Text("name")}, {"value", row.Text("setting")}});
  }));
  unsafe_settings_ = std::move(unsafe);
  return absl::OkStatus();
}

absl::Status Probe::CheckTables(Session& session) {
  absl::Status verdict;
  ABSL_RETURN_IF_ERROR(session.Run(postgres_sql::kUnusableTables,
                                   Params().Set("needs_api_keys", needs_api_keys_),
                                   [&](const Row& row) {
                                     verdict = absl::FailedPreconditionError(absl::StrCat(
                                         "the table ", row.Text("name"), " ", row.Text("problem")));
                                   }));
  // On Citus the lock would go to every worker, and one that is away fails only its own users.
  if (!verdict.ok() || session.IsCitus()) return verdict;
  const std::string script = absl::StrCat(
      postgres_sql::kLockTables, needs_api_keys_ ? "; LOCK api_keys IN ACCESS SHARE MODE" : "");
  return Explained(session.Transact([&] { return session.RunScript(script); }),
                   "a table stays locked");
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
