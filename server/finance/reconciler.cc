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

}  // namespace

Sync Reconciler::AsSync() {
  return {account_.name() + " lines", metrics::SetReconciliationLag,
          std::bind_front(&Reconciler::Continue, this)};
}

absl::StatusOr<bool> Reconciler::Continue(const SyncJob& job, SyncPlace& place) {
  const Adapter::Abilities abilities = account_.adapter().abilities();
  const bool is_first = place.period.end == absl::UnixEpoch();
  if (is_first) {
    ABSL_RETURN_IF_ERROR(pool_.Run(finance_sql::kFirstUse, {},
                                   [&](const Row& row) { place.period.end = row.Time("time"); }));
  }
  if (is_first || place.stage == kDone) {
    const Period period{place.period.end - abilities.lists_late_by, job.now};
    if (abilities.rations_reads && !is_first &&
        job.now - place.period.end < interval_ * kIdleIntervals) {
      ABSL_ASSIGN_OR_RETURN(const bool is_idle, IsIdle(period));
      if (is_idle) return false;
    }
    place = {period};
  }
  ABSL_ASSIGN_OR_RETURN(place, Step(place, job.deadline));
  if (place.stage != kDone) return true;
  ABSL_RETURN_IF_ERROR(pool_.Run(finance_sql::kNotePass,
                                 Params()
                                     .Set("name", account_.name())
                                     .Set("through", place.period.end - abilities.lists_late_by)));
  return false;
}

absl::StatusOr<bool> Reconciler::IsIdle(const Period& period) {
  SyncPlace place{period};
  std::vector<OwnedId> moved;
  ABSL_ASSIGN_OR_RETURN(const bool has_more, FindMoved(place, moved));
  if (has_more || !moved.empty()) return false;
  return pool_.Insist([&](Session& session) {
    return session.QueryOne(finance_sql::kHasComparisons,
                            Params().Set("processor", account_.name()),
                            [](const Row& row) { return !row.Bool("exists"); });
  });
}

absl::StatusOr<SyncPlace> Reconciler::Step(SyncPlace place, absl::Time deadline) {
  ABSL_ASSIGN_OR_RETURN(const bool has_more,
                        place.stage == kLines       ? FetchLines(place, deadline)
                        : place.stage == kPayouts   ? ItemizePayout(place.cursor, deadline)
                        : place.stage == kMovements ? WantMoved(place)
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
  std::vector<OwnedId> moved;
  ABSL_ASSIGN_OR_RETURN(const bool has_more, FindMoved(place, moved));
  ABSL_ASSIGN_OR_RETURN(const RecordsById all, pool_.Insist([&](Session& session) {
    return ReadRecords(session, moved);
  }));
  std::vector<StatementLine> lines;
  for (const auto& [id, records] : all) {
    ABSL_ASSIGN_OR_RETURN(std::vector<StatementLine> own,
                          BlockOn(adapter.LinesOf(context, records)));
    std::ranges::move(own, std::back_inserter(lines));
  }
  ABSL_RETURN_IF_ERROR(Store(lines));
  return has_more;
}

absl::StatusOr<bool> Reconciler::FindMoved(SyncPlace& place, std::vector<OwnedId>& moved) {
  return pool_.Insist([&](Session& session) {
    return FindMovedPayments(session, place.period, place.cursor, moved);
  });
}

absl::StatusOr<bool> Reconciler::WantMoved(SyncPlace& place) {
  std::vector<OwnedId> moved;
  ABSL_ASSIGN_OR_RETURN(const bool has_more, FindMoved(place, moved));
  ABSL_RETURN_IF_ERROR(pool_.Insist(
      [&](Session& session) { return WantComparisons(session, account_.name(), moved); }));
  return has_more;
}

absl::Status Reconciler::Store(const std::vector<StatementLine>& lines) const {
  if (lines.empty()) return absl::OkStatus();
  return pool_.Insist([&](Session& session) {
    return session.Transact([&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const std::vector<OwnedId> payments,
                            StoreLines(session, account_.name(), lines));
      return WantComparisons(session, account_.name(), payments);
    });
  });
}

// One page of the first payout after that one which has lines left to fetch.
absl::StatusOr<bool> Reconciler::ItemizePayout(SyncCursor& after, absl::Time deadline) {
  std::string id;
  std::string cursor;
  bool failed = false;
  ABSL_RETURN_IF_ERROR(pool_.Run(finance_sql::kNextPayout,
                                 Params().Set("processor", account_.name()).Set("after", after.id),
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
        {{"payout", id}, {"cause", fetched.status().message()}});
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
                                                                  .Set("processor", account_.name())
                                                                  .Set("id", id)
                                                                  .Set("failed", failed)
                                                                  .Set("cursor", part.next)));
  return true;
}

}  // namespace oncepay
