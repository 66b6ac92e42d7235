#include "postgres/probe.h"

#include <utility>

#include "postgres/postgres_sql.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

Probe::Probe(std::string url, std::function<void(bool)> on_change)
    : pool_(std::move(url), 1),
      on_change_(std::move(on_change)),
      thread_(absl::Milliseconds(500), [this] { Check(); }) {}

void Probe::Check() {
  const absl::Status status =
      pool_.Use(absl::Now() + absl::Seconds(2), [](Session& session) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const bool writable,
                              session.QueryOne(postgres_sql::kProbe, {}, [](const Row& row) {
                                return row.Bool("writable");
                              }));
        if (writable) return absl::OkStatus();
        session.Sever();  // Another of the URL's hosts may be the primary now.
        return absl::UnavailableError("the database is read-only");
      });
  if (up_ == status.ok()) return;
  up_ = status.ok();
  Log(status.ok() ? Level::kInfo : Level::kError,
      status.ok() ? "database is up" : "database is down", {{"error", status.message()}});
  metrics::SetDatabaseUp(status.ok());
  on_change_(status.ok());
}

absl::Status WarnOfUnsafeSettings(Pool& pool) {
  return pool.Run(postgres_sql::kUnsafeSettings, {}, [](const Row& row) {
    Log(Level::kWarning, "a PostgreSQL setting can lose confirmed payments",
        {{"setting", row.Text("name")}, {"value", row.Text("setting")}});
  });
}

}  // namespace oncepay
