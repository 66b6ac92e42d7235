#include "accounts/shared_rate.h"

#include "absl/status/status_macros.h"
#include "accounts/accounts_sql.h"
#include "base/crypto.h"
#include "telemetry/metrics.h"

namespace oncepay {

Sweep ShareRate(AccountClient& account) {
  // Ages travel rather than times, so that the replicas' clocks do not matter.
  const auto exchange = [&account, id = RandomHex(8)](Session& session) -> absl::StatusOr<bool> {
    Throttle& throttle = *account.throttle();
    const absl::Time now = absl::Now();
    const Throttle::Slowdown own = throttle.own_slowdown();
    ABSL_ASSIGN_OR_RETURN(
        std::vector<Throttle::Slowdown> others,
        session.Query(accounts_sql::kShareRate,
                      Params()
                          .Set("id", id)
                          .Set("account", account.name())
                          .Set("slowed_ago", std::min(now - own.at, absl::Hours(1)))
                          .Set("slowed_to", static_cast<int64_t>(own.rate * 1000)),
                      [&](const Row& row) {
                        return Throttle::Slowdown{static_cast<double>(row.Int("slowed_to")) / 1000,
                                                  now - (row.Time("now") - row.Time("slowed_at"))};
                      }));
    throttle.SetOthers(std::move(others));
    metrics::SetProcessorRate(throttle.Rate(now));
    return false;
  };
  return {"share the processor's rate", absl::Seconds(1), exchange};
}

}  // namespace oncepay
