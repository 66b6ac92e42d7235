#include "processor/shared_rate.h"

#include "base/crypto.h"
#include "processor/processor_sql.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

SharedRate::SharedRate(Pool& pool, std::string processor, RateLimits limits)
    : id_(RandomHex(8)),
      processor_(std::move(processor)),
      throttle_(limits),
      thread_(absl::Milliseconds(250), [this, &pool] {
        LogIfFailed("share the processor's rate",
                    pool.Use([&](Session& session) { return Exchange(session); }));
      }) {}

// Ages travel rather than times, so that the replicas' clocks do not matter.
absl::Status SharedRate::Exchange(Session& session) {
  const absl::Time now = absl::Now();
  const Throttle::Slowdown own = throttle_.own_slowdown();
  ABSL_ASSIGN_OR_RETURN(std::vector<Throttle::Slowdown> others,
                        session.Query(processor_sql::kShareRate,
                                      Params()
                                          .Set("id", id_)
                                          .Set("processor", processor_)
                                          .Set("slowed_ago", std::min(now - own.at, absl::Hours(1)))
                                          .Set("slowed_to", static_cast<int64_t>(own.rate * 1000)),
                                      [&](const Row& row) {
                                        return Throttle::Slowdown{
                                            static_cast<double>(row.Int("slowed_to")) / 1000,
                                            now - (row.Time("now") - row.Time("slowed_at"))};
                                      }));
  throttle_.SetOthers(std::move(others));
  metrics::SetProcessorRate(throttle_.Rate(now));
  return absl::OkStatus();
}

}  // namespace oncepay
