#include "idempotency/sweeper.h"

#include "idempotency/idempotency_sql.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

Sweeper::Sweeper(Pool& pool, absl::Duration interval)
    : pool_(pool), thread_(interval, [this] { LogIfFailed("sweep keys", SweepOnce()); }) {}

absl::Status Sweeper::SweepOnce() {
  constexpr int64_t kKeysAtOnce = 500;
  const absl::Time start = absl::Now();
  ABSL_ASSIGN_OR_RETURN(const int64_t swept, pool_.Use([&](Session& session) {
    return session.QueryOne(
        session.IsCitus() ? idempotency_sql::kSweepOnCitus : idempotency_sql::kSweep,
        Params().Set("count", kKeysAtOnce), [](const Row& row) {
          metrics::SetSweeperLag(row.Time("now") - row.Time("oldest"));
          return row.Int("count");
        });
  }));
  metrics::CountSweptKeys(swept);
  if (swept >= kKeysAtOnce) thread_.RestAndGoOn(start);
  return absl::OkStatus();
}

}  // namespace oncepay
