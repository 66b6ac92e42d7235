
#include "finance/movements.h"

#include "finance/finance_sql.h"

namespace oncepay {
namespace {

constexpr int64_t kMovedAtOnce = 500;
constexpr int64_t kUsersAtOnce = 25;

}  // namespace

// User by user, as the indexes are. The cursor's time is 1970 once its user is done.
absl::StatusOr<bool> FindMovedPayments(Session& session, const Period& period, SyncCursor& cursor,
                                       std::vector<OwnedId>& moved) {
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
                                          moved.emplace_back(cursor.user, row.Text("payment_id"));
                                          return row.Time("time");
                                        }));
    cursor.time =
        std::ssize(times) < kMovedAtOnce ? absl::UnixEpoch() : times.back() + absl::Microseconds(1);
    if (std::ssize(moved) >= kMovedAtOnce) break;
  }
  return true;
}

}  // namespace oncepay
