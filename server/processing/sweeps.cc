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

// A place with no resource is a payment to route.
absl::Status MoveOn(Session& session, const Processing& processing,
                    std::span<const OperationPlace> charges) {
  std::vector<OperationPlace> payments;
  for (const OperationPlace& charge : charges)
    payments.push_back({charge.payment, charge.payment.second});
  ABSL_ASSIGN_OR_RETURN(Observations observations,
                        Observations::LockToAnswer(session, processing, payments));
  for (const OperationPlace& charge : charges) {
    // It may have been leased since, and so sent.
    const std::optional<LockedOperation> operation = observations.OperationAt(charge);
    if (charge.resource_id.empty()) {
      ABSL_RETURN_IF_ERROR(observations.Observe(charge.payment, {}).status());
    } else if (operation && operation->kind == OperationKind::kCharge &&
               !operation->MayHaveMovedMoney()) {
      ABSL_RETURN_IF_ERROR(observations.Answer(charge, ChargeTimedOut()));
    }
  }
  return observations.Write(session);
}

}  // namespace

Params NamingAccounts(std::string_view table, const AccountDirectory& accounts,
                      absl::FunctionRef<bool(const AccountTerms&)> is_wanted) {
  const std::shared_ptr<const Routing> routing = accounts.routing();
  std::vector<std::string_view> names;
  for (const AccountTerms& account : routing->all()) {
    if (is_wanted(account)) names.push_back(account.name);
  }
  return Params().SetTable(table, names, Column("name", std::identity()));
}

Sweep MoveOverdueCharges(const Processing& processing) {
  const auto run = [&processing](Session& session) -> absl::StatusOr<bool> {
    constexpr int64_t kAtOnce = 250;
    Params down = NamingAccounts("down", processing.accounts,
                                 [](const AccountTerms& account) { return account.is_down(); });
    ABSL_ASSIGN_OR_RETURN(std::vector<OperationPlace> overdue,
                          session.Query(processing_sql::kOverdueCharges, down.Set("count", kAtOnce),
                                        [](const Row& row) {
                                          return OperationPlace{
                                              {row.String("user_id"), row.String("payment_id")},
                                              row.String("subject")};
                                        }));
    std::ranges::sort(overdue, {}, &OperationPlace::payment);
    absl::Status trouble;
    TryOrIsolate(
        std::span(overdue), [](const OperationPlace& place) { return place.payment.first; },
        [&](std::span<OperationPlace> some) {
          return session.Transact([&] { return MoveOn(session, processing, some); });
        },
        [&](std::span<OperationPlace> /*some*/, const absl::Status& status) {
          if (status.ok()) processing.on_change();
          trouble.Update(status);
        });
    ABSL_RETURN_IF_ERROR(trouble);
    return std::ssize(overdue) >= kAtOnce;
  };
  return {"move overdue charges",
          std::min(absl::Seconds(1), processing.accounts.options().failover_after / 4), run};
}

Sweep PollLapsedHolds(const AccountDirectory& accounts) {
  const auto run = [&accounts](Session& session) -> absl::StatusOr<bool> {
    const Params read = NamingAccounts("read", accounts, &AccountTerms::can_read);
    ABSL_ASSIGN_OR_RETURN(const std::vector<WantedJob> polls,
                          session.Query(processing_sql::kLapsedHolds, read, [](const Row& row) {
                            const pb::Payment hold = ReadPayment(row);
                            return WantedJob{row.String("user_id"),
                                             AttemptId(hold, CurrentIndex(hold)), hold.account(),
                                             Priority::kBulk};
                          }));
    ABSL_RETURN_IF_ERROR(AddMissingJobs(session, kPollJob, polls));
    return false;
  };
  return {"find lapsed holds", absl::Seconds(5), run};
}

Sweep MeasureBacklog(const AccountDirectory& accounts) {
  const auto run = [&accounts, warned = absl::InfinitePast()](Session& session) mutable {
    const Params unread = NamingAccounts("unread", accounts, std::not_fn(&AccountTerms::can_read));
    return session.QueryOne(processing_sql::kMeasureBacklog, unread, [&](const Row& row) {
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
  return {"measure the backlog", absl::Seconds(5), run};
}

}  // namespace oncepay
