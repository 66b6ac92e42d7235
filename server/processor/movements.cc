#include "processor/movements.h"

#include "absl/strings/str_split.h"
#include "processor/processor_sql.h"

namespace oncepay {
namespace {

constexpr int64_t kPaymentsAtOnce = 500;
constexpr int kUsersAtOnce = 25;

}  // namespace

// User by user, as the indexes are. The cursor is how far its user has come, or 0 once that user is
// done, and then the user.
absl::StatusOr<MovedPayments> FindMovedPayments(Session& session, const Period& period,
                                                const std::string& cursor) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(cursor, absl::MaxSplits(' ', 1));
  std::string user = parts.second;
  int64_t micros = 0;
  if (!absl::SimpleAtoi(parts.first, &micros)) micros = 0;
  const auto within = [&](absl::Time start) {
    return Params().Set("user_id", user).Set("start_time", start).Set("end_time", period.end);
  };
  MovedPayments moved;
  for (int i = 0; i < kUsersAtOnce && std::ssize(moved.payments) < kPaymentsAtOnce; ++i) {
    if (micros == 0) {
      ABSL_ASSIGN_OR_RETURN(user,
                            session.QueryOne(processor_sql::kNextMover, within(period.start),
                                             [](const Row& row) { return row.String("user_id"); }));
      if (user.empty()) return moved;
    }
    ABSL_ASSIGN_OR_RETURN(
        const std::vector<absl::Time> times,
        session.Query(processor_sql::kMovements,
                      within(micros == 0 ? period.start : absl::FromUnixMicros(micros))
                          .Set("count", kPaymentsAtOnce),
                      [&](const Row& row) {
                        moved.payments.emplace_back(user, row.Text("payment_id"));
                        return row.Time("time");
                      }));
    micros = std::ssize(times) < kPaymentsAtOnce ? 0 : absl::ToUnixMicros(times.back()) + 1;
  }
  moved.next = {absl::StrCat(micros, " ", user), /*has_more=*/true};
  return moved;
}

}  // namespace oncepay
