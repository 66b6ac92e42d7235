#include "idempotency/sweeper.h"

#include "absl/status/status_macros.h"
#include "idempotency/idempotency_sql.h"
#include "telemetry/metrics.h"

namespace oncepay {

absl::StatusOr<bool> SweepKeys(Session& session) {
  constexpr int64_t kKeysAtOnce = 500;
  ABSL_ASSIGN_OR_RETURN(
      const int64_t swept,
      session.QueryOne(session.IsCitus() ? idempotency_sql::kSweepOnCitus : idempotency_sql::kSweep,
                       Params().Set("count", kKeysAtOnce), [](const Row& row) {
                         metrics::SetSweeperLag(row.Time("now") - row.Time("oldest"));
                         return row.Int("count");
                       }));
  metrics::CountSweptKeys(swept);
  return swept >= kKeysAtOnce;
}

}  // namespace oncepay
