#include "idempotency/key_lifetime.h"

#include "absl/time/clock.h"
#include "base/limits.h"
#include "idempotency/idempotency_sql.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

constexpr absl::Duration kGoodFor = absl::Seconds(5);

}  // namespace

KeyLifetime::KeyLifetime(Pool& pool, absl::Duration ttl)
    : ttl_(ttl), renewer_(absl::Seconds(2), [this, &pool] {
        if (const absl::MutexLock lock(mutex_); !std::exchange(is_due_, false)) return;
        LogIfFailed("note the key lifetime",
                    pool.Insist([&](Session& session) { return Record(session); }));
      }) {}

absl::Status KeyLifetime::Announce(Session& session) {
  {
    const absl::MutexLock lock(mutex_);
    is_due_ = true;
    if (absl::AbsDuration(absl::Now() - announced_) < kGoodFor) return absl::OkStatus();
  }
  return Record(session);
}

absl::Status KeyLifetime::Record(Session& session) {
  const absl::Time now = absl::Now();
  ABSL_RETURN_IF_ERROR(
      session.Run(idempotency_sql::kRecordLifetime,
                  Params().Set("ttl", ttl_).Set("in_use_for", kGoodFor + limits::kDatabaseWait)));
  const absl::MutexLock lock(mutex_);
  announced_ = now;
  return absl::OkStatus();
}

}  // namespace oncepay
