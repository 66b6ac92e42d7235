#include "events/sequencer.h"

#include <algorithm>
#include <utility>

#include "events/events_sql.h"
#include "postgres/placement.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

constexpr int64_t kEventsAtOnce = 20'000;
constexpr int64_t kUsersAtOnce = 1000;
// Numbering costs more for each user than for each event.
constexpr absl::Duration kRound = absl::Seconds(1);

using Users = std::vector<std::string>;

Params& SetUsers(const Users& users, Params& params) {
  return params.SetTable("users", users, Column("id", std::identity()));
}

}  // namespace

absl::StatusOr<bool> NumberEvents(Session& session, const Users& users) {
  bool is_cut_short = false;
  ABSL_ASSIGN_OR_RETURN(const auto nodes, GroupByNode(session, users));
  for (const std::vector<size_t>& indexes : nodes) {
    Users together;
    for (const size_t index : indexes) together.push_back(users[index]);
    Params params;
    SetUsers(together, params)
        .Set("any_user", together.front())
        .Set("schema", session.schema())
        .Set("most", kEventsAtOnce);
    ABSL_RETURN_IF_ERROR(session.Run(events_sql::kNumber, params, [&](const Row& row) {
      is_cut_short |= row.Int("moved") >= kEventsAtOnce;
    }));
  }
  return is_cut_short;
}

Sequencer::Sequencer(Pool& pool, std::function<void()> on_numbered)
    : pool_(pool), on_numbered_(std::move(on_numbered)), thread_(kRound / 4, [this] { Run(); }) {}

void Sequencer::Hurry(std::string user) {
  const absl::MutexLock lock(mutex_);
  hurried_.insert(std::move(user));
  thread_.Wake();
}

void Sequencer::Await(Caller caller, int64_t serial, absl::AnyInvocable<void(absl::Status)> reply) {
  const absl::MutexLock lock(mutex_);
  added_.push_back({std::move(caller), serial, std::move(reply)});
  thread_.Wake();
}

void Sequencer::Run() {
  absl::flat_hash_set<std::string> wanted;
  {
    const absl::MutexLock lock(mutex_);
    wanted.swap(hurried_);
    std::ranges::move(std::exchange(added_, {}), std::back_inserter(waiters_));
  }
  // One with little time left would cut the round short for all.
  const absl::Time soon = absl::Now() + limits::kLeastDatabaseWait;
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    soon < waiter.caller.give_up ? waiters_.push_back(std::move(waiter))
                                 : waiter.reply(absl::AbortedError("timed out waiting for a feed"));
  }
  const bool is_hurried = !wanted.empty();
  absl::Time give_up = absl::Now() + limits::kDatabaseWait;
  for (const Waiter& waiter : waiters_) {
    wanted.insert(waiter.caller.user);
    give_up = std::min(give_up, waiter.caller.give_up);
  }
  const absl::Status status = pool_.Use(give_up, [&](Session& session) -> absl::Status {
    ABSL_RETURN_IF_ERROR(NumberEvents(session, {wanted.begin(), wanted.end()}).status());
    if (is_hurried) on_numbered_();
    ABSL_RETURN_IF_ERROR(Answer(session));
    return NumberTheRest(session);
  });
  LogIfFailed("number events", status);
  if (!status.ok() && !absl::IsAborted(status)) {
    for (Waiter& waiter : std::exchange(waiters_, {})) waiter.reply(status);
  }
  // A feed that stays locked must not make this spin.
  if (!wanted.empty()) absl::SleepFor(absl::Milliseconds(waiters_.empty() ? 2 : 10));
  if (!waiters_.empty()) thread_.Wake();
}

absl::Status Sequencer::Answer(Session& session) {
  if (waiters_.empty()) return absl::OkStatus();
  absl::flat_hash_map<std::string, int64_t> oldest;
  ABSL_RETURN_IF_ERROR(session.Run(
      events_sql::kOldestPending,
      Params().SetTable("users", waiters_,
                        Column("id", [](const Waiter& waiter) { return waiter.caller.user; })),
      [&](const Row& row) { oldest[row.Text("user_id")] = row.Int("serial"); }));
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    if (const auto found = oldest.find(waiter.caller.user);
        found != oldest.end() && found->second <= waiter.serial) {
      waiters_.push_back(std::move(waiter));
    } else {
      waiter.reply(absl::OkStatus());
    }
  }
  return absl::OkStatus();
}

absl::Status Sequencer::NumberTheRest(Session& session) {
  const absl::Time start = absl::Now();
  if (start < next_round_ && next_round_ - start < absl::Minutes(1)) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(Users users,
                        session.Query(session.IsCitus() ? events_sql::kUsersWithPendingOnCitus
                                                        : events_sql::kUsersWithPending,
                                      Params().Set("after", last_user_).Set("count", kUsersAtOnce),
                                      [](const Row& row) { return row.String("user_id"); }));
  // Under a long snapshot, dead rows make the search slow. It may take a fiftieth of the time.
  next_round_ = start + std::clamp((absl::Now() - start) * 50, kRound, absl::Seconds(30));
  last_user_ = std::cmp_less(users.size(), kUsersAtOnce) ? "" : users.back();
  // So that the limit does not always stop at the same user.
  std::ranges::sort(users, {}, [&](const std::string& user) { return absl::HashOf(user, start); });
  ABSL_ASSIGN_OR_RETURN(const bool is_cut_short, NumberEvents(session, users));
  if (is_cut_short || !last_user_.empty()) {
    next_round_ = start;
    thread_.Wake();
  }
  return absl::OkStatus();
}

}  // namespace oncepay
