#include "finance/reconciler.h"

#include "finance/finance_sql.h"
#include "finance/movements.h"
#include "finance/settlements.h"
#include "processing/records.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

// While no money moves, only one pass in this many reads a processor that rations its reads.
constexpr int kIdleIntervals = 12;
constexpr size_t kLinesAtOnce = 1000;

}  // namespace

Sync Reconciler::AsSync(Pool& pool, const Processing& processing, absl::Duration interval) {
  return {kLinesList, [](const Adapter::Abilities&) { return true; }, metrics::SetReconciliationLag,
          [&pool, &processing, interval](const SyncJob& job, SyncPlace& place) {
            return Reconciler(pool, processing, *job.client, interval).Continue(job, place);
          }};
}

absl::StatusOr<bool> Reconciler::Continue(const SyncJob& job, SyncPlace& place) {
  const Adapter::Abilities abilities = account_.adapter().abilities();
  const bool is_first = place.period.end == absl::UnixEpoch();
  if (is_first) {
    ABSL_RETURN_IF_ERROR(pool_.Run(finance_sql::kFirstUse, Params().Set("account", account_.name()),
                                   [&](const Row& row) { place.period.end = row.Time("time"); }));
  }
  if (is_first || place.stage == kDone) {
    const Period period{place.period.end - abilities.lists_late_by, job.now};
    if (abilities.rations_reads && !is_first &&
        job.now - place.period.end < interval_ * kIdleIntervals) {
      ABSL_ASSIGN_OR_RETURN(const bool is_idle, IsIdle());
      if (is_idle) return false;
    }
    place = {period};
  }
  ABSL_ASSIGN_OR_RETURN(place, Step(place, job.deadline));
  if (place.stage != kDone) return true;
  // Lines that are not listed by time are awaited payment by payment.
  ABSL_RETURN_IF_ERROR(pool_.Run(
      finance_sql::kNotePass,
      Params()
          .Set("name", account_.name())
          .Set("through", abilities.lists_lines ? place.period.end - abilities.lists_late_by
                                                : absl::InfiniteFuture())));
  return false;
}

absl::StatusOr<bool> Reconciler::IsIdle() {
  return pool_.Insist([&](Session& session) {
    return session.QueryOne(finance_sql::kHasComparisons, Params().Set("account", account_.name()),
                            [](const Row& row) { return !row.Bool("exists"); });
  });
}

absl::StatusOr<SyncPlace> Reconciler::Step(SyncPlace place, absl::Time deadline) {
  ABSL_ASSIGN_OR_RETURN(const bool has_more, place.stage == kLines ? FetchLines(place, deadline)
                                             : place.stage == kPayouts
                                                 ? ItemizePayout(place.cursor, deadline)

                                                 : comparer_.Step(place.cursor, deadline));
  return has_more ? place : SyncPlace{place.period, place.stage + 1};
}

absl::StatusOr<bool> Reconciler::FetchLines(SyncPlace& place, absl::Time deadline) {
  const Adapter& adapter = account_.adapter();
  const Context context = account_.NewContext(deadline);
  if (adapter.abilities().lists_lines) {
    ABSL_ASSIGN_OR_RETURN(const Adapter::Lines part,
                          BlockOn(adapter.ListLines(context, place.period, place.cursor.id)));
    ABSL_RETURN_IF_ERROR(Store(part.items));
    place.cursor.id = part.next;
    return !part.next.empty();
  }
  if (adapter.abilities().pays_out_within > absl::ZeroDuration()) return false;
  ABSL_ASSIGN_OR_RETURN(const auto wanted, comparer_.NextWanted(place.cursor));
  std::vector<StatementLine> lines;
  for (const auto& [id, records] : wanted) {
    ABSL_ASSIGN_OR_RETURN(std::vector<StatementLine> own,
                          BlockOn(adapter.LinesOf(context, records)));
    std::ranges::move(own, std::back_inserter(lines));
    place.cursor = {id.first, id.second};
  }
  ABSL_RETURN_IF_ERROR(Store(lines));
  return !wanted.empty();
}

absl::Status Reconciler::Store(std::span<const StatementLine> lines) const {
  for (size_t at = 0; at < lines.size(); at += kLinesAtOnce) {
    const auto part = lines.subspan(at, std::min(kLinesAtOnce, lines.size() - at));
    ABSL_RETURN_IF_ERROR(pool_.Insist([&](Session& session) {
      return session.Transact([&]() -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const std::vector<OwnedId> payments,
                              StoreLines(session, account_.name(), part));
        std::vector<Movement> moved;
        moved.reserve(payments.size());
        for (const OwnedId& payment : payments) moved.push_back({payment, account_.name()});
        return WantComparisons(session, moved);
      });
    }));
  }
  return absl::OkStatus();
}

// One page of the first payout after that one which has lines left to fetch.
absl::StatusOr<bool> Reconciler::ItemizePayout(SyncCursor& after, absl::Time deadline) {
  if (!account_.adapter().CanReadStatement(account_.credentials())) return false;
  std::string id;
  std::string cursor;
  bool failed = false;
  ABSL_RETURN_IF_ERROR(pool_.Run(finance_sql::kNextPayout,
                                 Params().Set("account", account_.name()).Set("after", after.id),
                                 [&](const Row& row) {
                                   id = row.Text("id");
                                   cursor = row.Text("cursor");
                                   failed = row.Bool("failed");
                                 }));
  if (id.empty()) return false;
  absl::StatusOr<std::optional<Adapter::Lines>> fetched =
      BlockOn(account_.adapter().ListPayout(account_.NewContext(deadline), id, cursor));
  if (!fetched.ok()) {
    ++unread_payouts_;
    Log(Level::kWarning, "a payout could not be read at the processor",
        {{"account", account_.name()}, {"payout", id}, {"cause", fetched.status().message()}});
  }
  if (!fetched.ok() || !fetched->has_value() || (*fetched)->next.empty()) after.id = id;
  if (!fetched.ok() || !fetched->has_value()) return true;
  Adapter::Lines& part = **fetched;
  for (StatementLine& line : part.items) {
    line.shown.set_payout(id);
    line.shown.set_payout_failed(failed);
  }
  ABSL_RETURN_IF_ERROR(Store(part.items));
  ABSL_RETURN_IF_ERROR(pool_.Run(finance_sql::kAdvancePayout, Params()
                                                                  .Set("account", account_.name())
                                                                  .Set("id", id)
                                                                  .Set("failed", failed)
                                                                  .Set("cursor", part.next)));
  return true;
}

}  // namespace oncepay
