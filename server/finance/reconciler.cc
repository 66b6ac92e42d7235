#include "finance/reconciler.h"

#include "absl/strings/str_split.h"
#include "finance/finance_sql.h"
#include "finance/settlements.h"
#include "processor/movements.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

using Position = Reconciler::Position;
using Stage = Reconciler::Stage;

// While no money moves, only one pass in this many reads a processor that rations its reads.
constexpr int kIdleIntervals = 12;

std::string ToCursor(const Position& position) {
  return absl::StrCat(static_cast<int>(position.stage), " ",
                      absl::ToUnixMicros(position.period.start), " ",
                      absl::ToUnixMicros(position.period.end), " ", position.cursor);
}

std::optional<Position> FromCursor(const std::string& cursor) {
  const std::vector<std::string> parts = absl::StrSplit(cursor, absl::MaxSplits(' ', 3));
  uint32_t stage = 0;
  int64_t start = 0;
  int64_t end = 0;
  if (parts.size() < 4 || !absl::SimpleAtoi(parts[0], &stage) ||
      !absl::SimpleAtoi(parts[1], &start) || !absl::SimpleAtoi(parts[2], &end) ||
      stage > static_cast<uint32_t>(Stage::kDone))
    return std::nullopt;
  return Position{{absl::FromUnixMicros(start), absl::FromUnixMicros(end)},
                  static_cast<Stage>(stage),
                  parts[3]};
}

}  // namespace

absl::StatusOr<Continuation> Reconciler::Continue(const Passes::Place& place,
                                                  const Errand& errand) {
  std::optional<Position> position = FromCursor(place.cursor);
  if (!position) {
    position = {.stage = Stage::kDone};
    ABSL_RETURN_IF_ERROR(pool_.Run(finance_sql::kFirstUse, {}, [&](const Row& row) {
      position->period.end = row.Time("time");
    }));
  }
  if (position->stage == Stage::kDone) {
    const Period period{position->period.end - processor_.LinesLateBy(), place.now};
    if (processor_.RationsReads() && !place.cursor.empty() &&
        place.now - position->period.end < interval_ * kIdleIntervals) {
      ABSL_ASSIGN_OR_RETURN(const bool is_idle, IsIdle(period));
      if (is_idle) return Continuation{place.cursor};
    }
    position = Position{period};
  }
  ABSL_ASSIGN_OR_RETURN(const Position next, Step(*position, errand));
  if (next.stage == Stage::kDone) {
    ABSL_RETURN_IF_ERROR(pool_.Run(
        finance_sql::kNotePass,
        Params().Set("name", name_).Set("through", next.period.end - processor_.LinesLateBy())));
  }
  return Continuation{ToCursor(next), next.stage != Stage::kDone};
}

absl::StatusOr<bool> Reconciler::IsIdle(const Period& period) {
  return pool_.Insist([&](Session& session) -> absl::StatusOr<bool> {
    ABSL_ASSIGN_OR_RETURN(const MovedPayments moved, FindMovedPayments(session, period, ""));
    if (!moved.payments.empty() || moved.next.has_more) return false;
    return session.QueryOne(finance_sql::kHasComparisons, Params().Set("processor", name_),
                            [](const Row& row) { return !row.Bool("exists"); });
  });
}

absl::StatusOr<Position> Reconciler::Step(const Position& position, const Errand& errand) {
  ABSL_ASSIGN_OR_RETURN(const Continuation rest, Take(position, errand));
  if (rest.has_more) return Position{position.period, position.stage, rest.cursor};
  return Position{position.period, static_cast<Stage>(static_cast<int>(position.stage) + 1)};
}

absl::StatusOr<Continuation> Reconciler::Take(const Position& position, const Errand& errand) {
  switch (position.stage) {
    case Stage::kLines: {
      ABSL_ASSIGN_OR_RETURN(const StatementPage statement,
                            processor_.FetchLines(position.period, position.cursor, errand));
      ABSL_RETURN_IF_ERROR(
          pool_.Insist([&](Session& session) { return Store(session, statement.lines); }));
      return statement.next;
    }
    case Stage::kPayouts:
      return ItemizePayout(position.cursor, errand);
    case Stage::kMovements:
      return pool_.Insist([&](Session& session) -> absl::StatusOr<Continuation> {
        ABSL_ASSIGN_OR_RETURN(const MovedPayments moved,
                              FindMovedPayments(session, position.period, position.cursor));
        ABSL_RETURN_IF_ERROR(WantComparisons(session, name_, moved.payments));
        return moved.next;
      });
    case Stage::kComparisons:
      return comparer_.Step(position.cursor, errand);
    case Stage::kDone:
      break;
  }
  return absl::InternalError("a reconciliation has gone on past its end");
}

absl::Status Reconciler::Store(Session& session, const std::vector<StatementLine>& lines) const {
  if (lines.empty()) return absl::OkStatus();
  return session.Transact([&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const std::vector<OwnedId> payments, StoreLines(session, name_, lines));
    return WantComparisons(session, name_, payments);
  });
}

// One page of the first payout after that one which has lines left to fetch.
absl::StatusOr<Continuation> Reconciler::ItemizePayout(const std::string& after,
                                                       const Errand& errand) {
  std::string id;
  std::string cursor;
  bool failed = false;
  ABSL_RETURN_IF_ERROR(pool_.Run(finance_sql::kNextPayout,
                                 Params().Set("processor", name_).Set("after", after),
                                 [&](const Row& row) {
                                   id = row.Text("id");
                                   cursor = row.Text("cursor");
                                   failed = row.Bool("failed");
                                 }));
  if (id.empty()) return Continuation{};
  absl::StatusOr<std::optional<StatementPage>> fetched = processor_.FetchPayout(id, cursor, errand);
  if (!fetched.ok()) {
    ++unread_payouts_;
    Log(Level::kWarning, "a payout could not be read at the processor",
        {{"payout", id}, {"cause", fetched.status().message()}});
  }
  if (!fetched.ok() || !fetched->has_value()) return Continuation{id, true};
  StatementPage& statement = **fetched;
  for (StatementLine& line : statement.lines) {
    line.shown.set_payout(id);
    line.shown.set_payout_failed(failed);
  }
  ABSL_RETURN_IF_ERROR(pool_.Insist([&](Session& session) -> absl::Status {
    ABSL_RETURN_IF_ERROR(Store(session, statement.lines));
    return session.Run(finance_sql::kAdvancePayout, Params()
                                                        .Set("processor", name_)
                                                        .Set("id", id)
                                                        .Set("failed", failed)
                                                        .Set("has_more", statement.next.has_more)
                                                        .Set("cursor", statement.next.cursor));
  }));
  return Continuation{statement.next.has_more ? after : id, true};
}

}  // namespace oncepay
