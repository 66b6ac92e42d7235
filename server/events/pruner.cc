#include "events/pruner.h"

#include "events/events_sql.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

constexpr int64_t kFeedsAtOnce = 100;
constexpr int64_t kPrunedAtOnce = 1000;

}  // namespace

absl::StatusOr<bool> Pruner::operator()(Session& session) {
  const absl::Time start = absl::Now();
  std::vector<std::pair<std::string, bool>> users;
  ABSL_RETURN_IF_ERROR(session.Run(
      events_sql::kUsersToPrune,
      Params().Set("after", last_user_).Set("count", kFeedsAtOnce).Set("retention", retention_),
      [&](const Row& row) { users.emplace_back(row.Text("user_id"), row.Bool("has_old_event")); }));
  for (const auto& [user, has_old_event] : users) {
    if (absl::Now() - start > absl::Milliseconds(250) && user != users.front().first) break;
    last_user_ = user;
    if (!has_old_event) continue;
    const absl::StatusOr<int64_t> deleted = Prune(session, user);
    // A locked feed waits for the next round.
    if (absl::IsAborted(deleted.status())) continue;
    ABSL_RETURN_IF_ERROR(deleted.status());
    metrics::CountPrunedEvents(*deleted);
    has_left_some_ |= *deleted == kPrunedAtOnce;
  }
  if (!users.empty()) return true;
  last_user_.clear();
  return std::exchange(has_left_some_, false);
}

absl::StatusOr<int64_t> Pruner::Prune(Session& session, const std::string& user) const {
  const Params feed = Params().Set("user_id", user);
  int64_t first = 1;
  int64_t last = 0;
  const auto find = [&] {
    return session.Run(events_sql::kPrunable,
                       Params(feed).Set("count", kPrunedAtOnce).Set("retention", retention_),
                       [&](const Row& row) {
                         first = row.IntOrNull("first").value_or(INT64_MAX);
                         last = row.IntOrNull("last").value_or(0);
                       });
  };
  ABSL_RETURN_IF_ERROR(find());
  if (last < first) return 0;
  // Again under the lock that an endpoint takes to be placed in the feed.
  ABSL_RETURN_IF_ERROR(session.Transact([&]() -> absl::Status {
    ABSL_RETURN_IF_ERROR(session.Run(events_sql::kHoldFeed, feed));
    ABSL_RETURN_IF_ERROR(find());
    return session.Run(events_sql::kPrune, Params(feed).Set("first", first).Set("last", last));
  }));
  return last < first ? 0 : last - first + 1;
}

}  // namespace oncepay
