#include "idempotency/key_lifetime.h"

#include "absl/time/clock.h"
#include "base/limits.h"
#include "idempotency/idempotency_sql.h"

namespace oncepay {

absl::Status KeyLifetime::Announce(Session& session) {
  constexpr absl::Duration kRenewAfter = absl::Seconds(5);
  const absl::Time now = absl::Now();
  {
    const absl::MutexLock lock(mutex_);
    if (absl::AbsDuration(now - announced_) < kRenewAfter) return absl::OkStatus();
  }
  ABSL_RETURN_IF_ERROR(session.Run(
      idempotency_sql::kRecordLifetime,
      Params().Set("ttl", ttl_).Set("in_use_for", kRenewAfter + limits::kDatabaseWait)));
  const absl::MutexLock lock(mutex_);
  announced_ = now;
  return absl::OkStatus();
}

}  // namespace oncepay
