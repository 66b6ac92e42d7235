#include "processing/sweeps.h"

#include "absl/status/status_macros.h"
#include "jobs/isolate.h"
#include "processing/observations.h"
#include "processing/poll_jobs.h"
#include "processing/processing_sql.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

absl::Status FailUnsent(Session& session, const std::vector<OperationPlace>& charges) {
  ABSL_ASSIGN_OR_RETURN(Observations observations, Observations::LockToAnswer(session, charges));
  for (const OperationPlace& charge : charges) {
    // It may have been leased since, and so sent.
    const std::optional<LockedOperation> operation = observations.OperationAt(charge);
    if (!operation || operation->kind != OperationKind::kCharge || operation->MayHaveMovedMoney())
      continue;
    ABSL_RETURN_IF_ERROR(observations.Answer(charge, ChargeTimedOut()));
  }
  return observations.Write(session);
}

}  // namespace

Sweep TimeChargesOut(const std::function<void()>& on_commit) {
  const auto run = [on_commit](Session& session) -> absl::StatusOr<bool> {
    constexpr int64_t kAtOnce = 250;
    ABSL_ASSIGN_OR_RETURN(std::vector<OperationPlace> expired,
                          session.Query(processing_sql::kExpiredCharges,
                                        Params().Set("count", kAtOnce), [](const Row& row) {
                                          return OperationPlace{
                                              {row.String("user_id"), row.String("subject")},
                                              row.String("subject")};
                                        }));
    std::ranges::sort(expired, {}, &OperationPlace::payment);
    absl::Status trouble;
    TryOrIsolate(
        std::span(expired), [](const OperationPlace& place) { return place.payment.first; },
        [&](std::span<OperationPlace> some) {
          return session.Transact([&] { return FailUnsent(session, {some.begin(), some.end()}); });
        },
        [&](std::span<OperationPlace> /*some*/, const absl::Status& status) {
          status.ok() ? on_commit() : trouble.Update(status);
        });
    ABSL_RETURN_IF_ERROR(trouble);
    return std::ssize(expired) == kAtOnce;
  };
  return {"time charges out", absl::Seconds(1), run};
}

Sweep PollLapsedHolds(const std::string& account) {
  const auto run = [account](Session& session) -> absl::StatusOr<bool> {
    ABSL_ASSIGN_OR_RETURN(const std::vector<WantedJob> polls,
                          session.Query(processing_sql::kLapsedHolds,
                                        Params().Set("account", account), [&](const Row& row) {
                                          return WantedJob{row.String("user_id"), row.String("id"),
                                                           account, Priority::kBulk};
                                        }));
    ABSL_RETURN_IF_ERROR(AddMissingJobs(session, kPollJob, polls));
    return false;
  };
  return {"find lapsed holds", absl::Seconds(2), run};
}

Sweep MeasureBacklog() {
  const auto run = [warned = absl::InfinitePast()](Session& session) mutable {
    return session.QueryOne(processing_sql::kMeasureBacklog, {}, [&](const Row& row) {
      constexpr absl::Duration kTooLong = absl::Minutes(10);
      const absl::Duration age = row.Time("now") - row.Time("oldest");
      metrics::SetOldestOwedWork(age);
      metrics::SetOpenDiscrepancies(row.Int("discrepancies"));
      metrics::SetUnreadablePayments(row.Int("unreadable"));
      if (age > kTooLong && absl::Now() - warned > kTooLong) {
        warned = absl::Now();
        Log(Level::kWarning,
            "an outcome has been unknown for too long; see `oncepayd operations list`",
            {{"age", absl::FormatDuration(absl::Trunc(age, absl::Seconds(1)))}});
      }
      return false;
    });
  };
  return {"measure the backlog", absl::Seconds(3), run};
}

}  // namespace oncepay
