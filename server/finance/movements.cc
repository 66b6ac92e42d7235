
#include "finance/movements.h"

#include "finance/finance_sql.h"

namespace oncepay {
namespace {

constexpr int64_t kMovedAtOnce = 500;
constexpr int64_t kUsersAtOnce = 25;

// User by user, as the indexes are. The cursor's time is 1970 once its user is done.
absl::StatusOr<bool> FindMovedPayments(Session& session, const Period& period, SyncCursor& cursor,
                                       std::vector<Movement>& moved) {
  const auto within = [&](absl::Time start, int64_t count) {
    return Params()
        .Set("user_id", cursor.user)
        .Set("start_time", start)
        .Set("end_time", period.end)
        .Set("count", count);
  };
  std::vector<std::string> users = {cursor.user};
  if (cursor.time == absl::UnixEpoch()) {
    ABSL_ASSIGN_OR_RETURN(
        users, session.Query(finance_sql::kNextMovers, within(period.start, kUsersAtOnce),
                             [](const Row& row) { return row.String("user_id"); }));
    if (std::ssize(users) < kUsersAtOnce) users.emplace_back();
  }
  for (const std::string& user : users) {
    if (user.empty()) return false;
    if (std::exchange(cursor.user, user) != user) cursor.time = period.start;
    ABSL_ASSIGN_OR_RETURN(const std::vector<absl::Time> times,
                          session.Query(finance_sql::kMovements, within(cursor.time, kMovedAtOnce),
                                        [&](const Row& row) {
                                          moved.push_back({{cursor.user, row.String("payment_id")},
                                                           row.String("account"),
                                                           row.Time("time")});
                                          return row.Time("time");
                                        }));
    cursor.time =
        std::ssize(times) < kMovedAtOnce ? absl::UnixEpoch() : times.back() + absl::Microseconds(1);
    if (std::ssize(moved) >= kMovedAtOnce) break;
  }
  return true;
}

}  // namespace

absl::Status WantComparisons(Session& session, const std::vector<Movement>& moved) {
  if (moved.empty()) return absl::OkStatus();
  return session.Run(
      finance_sql::kWantComparisons,
      Params().SetTable(
          "moved", moved, Column("account", &Movement::account),
          Column("moved_at", &Movement::time),
          Column("user_id", [](const Movement& one) { return one.payment.first; }),
          Column("payment_id", [](const Movement& one) { return one.payment.second; })));
}

absl::StatusOr<bool> WantMovedPayments(Session& session, const Period& period, SyncCursor& cursor) {
  std::vector<Movement> moved;
  SyncCursor next = cursor;
  ABSL_ASSIGN_OR_RETURN(const bool has_more, FindMovedPayments(session, period, next, moved));
  ABSL_RETURN_IF_ERROR(WantComparisons(session, moved));
  cursor = next;
  return has_more;
}

// The period's start is how far the last whole pass has come. Its end is later only during a pass.
Sync SyncOfMovements(Pool& pool) {
  const auto step = [&pool](const SyncJob& job, SyncPlace& place) -> absl::StatusOr<bool> {
    Period& period = place.period;
    if (period.end <= period.start) period.end = job.now;
    ABSL_ASSIGN_OR_RETURN(const bool has_more, pool.Insist([&](Session& session) {
      return WantMovedPayments(session, period, place.cursor);
    }));
    // What was still being committed has an earlier time.
    const absl::Time through = std::max(period.start, period.end - limits::kDatabaseWait);
    if (!has_more) place = {{through, through}};
    return has_more;
  };
  return {"movements", nullptr, nullptr, step};
}

}  // namespace oncepay
