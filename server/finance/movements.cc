
#include "finance/movements.h"

#include "finance/finance_sql.h"

namespace oncepay {
namespace {

constexpr int64_t kMovedAtOnce = 500;
constexpr int kUsersAtOnce = 25;

}  // namespace

// User by user, as the indexes are. The cursor's time is 1970 once its user is done.
absl::StatusOr<bool> FindMovedPayments(Session& session, const Period& period, SyncCursor& cursor,
                                       std::vector<OwnedId>& moved) {
  const auto within = [&](absl::Time start) {
    return Params()
        .Set("user_id", cursor.user)
        .Set("start_time", start)
        .Set("end_time", period.end);
  };
  for (int i = 0; i < kUsersAtOnce && std::ssize(moved) < kMovedAtOnce; ++i) {
    if (cursor.time == absl::UnixEpoch()) {
      ABSL_ASSIGN_OR_RETURN(cursor.user,
                            session.QueryOne(finance_sql::kNextMover, within(period.start),
                                             [](const Row& row) { return row.String("user_id"); }));
      if (cursor.user.empty()) return false;
      cursor.time = period.start;
    }
    ABSL_ASSIGN_OR_RETURN(
        const std::vector<absl::Time> times,
        session.Query(finance_sql::kMovements, within(cursor.time).Set("count", kMovedAtOnce),
                      [&](const Row& row) {
                        moved.emplace_back(cursor.user, row.Text("payment_id"));
                        return row.Time("time");
                      }));
    cursor.time =
        std::ssize(times) < kMovedAtOnce ? absl::UnixEpoch() : times.back() + absl::Microseconds(1);
  }
  return true;
}

}  // namespace oncepay
