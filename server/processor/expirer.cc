#include "processor/expirer.h"

#include "processor/operations.h"
#include "processor/processor_sql.h"
#include "telemetry/log.h"

namespace oncepay {

ChargeExpirer::ChargeExpirer(Pool& pool, std::function<void()> on_commit)
    : on_commit_(std::move(on_commit)), thread_(absl::Seconds(1), [this, &pool] {
        LogIfFailed("time charges out",
                    pool.Use([&](Session& session) { return Expire(session); }));
      }) {}

absl::Status ChargeExpirer::Expire(Session& session) {
  constexpr int64_t kAtOnce = 250;
  ABSL_ASSIGN_OR_RETURN(const std::vector<Attempted> expired,
                        session.Query(processor_sql::kExpiredCharges,
                                      Params().Set("count", kAtOnce), [](const Row& row) {
                                        Operation operation = ReadOperation(row, absl::Now());
                                        operation.payment.set_id(operation.resource_id);
                                        return Attempted{std::move(operation), ChargeTimedOut()};
                                      }));
  if (expired.empty()) return absl::OkStatus();

  // It passes over one that has been leased since, and so may have been sent.
  const absl::Status status = Record(session, expired).status();
  // One locked payment must not hold up the others.
  for (size_t i = 0; absl::IsAborted(status) && i < expired.size(); ++i)
    Record(session, {&expired[i], 1}).IgnoreError();
  on_commit_();
  if (status.ok() && std::ssize(expired) == kAtOnce) thread_.Wake();
  return status;
}

}  // namespace oncepay
