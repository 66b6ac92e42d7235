#include "webhooks/sender.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/errors.h"
#include "events/feed.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"
#include "webhooks/parcel.h"
#include "webhooks/webhooks_sql.h"

namespace oncepay {
namespace {

constexpr absl::Duration kLease = absl::Seconds(6);
constexpr size_t kMostHeld = 256;
// Past this many, only a user who has none gets a place, and endpoints are given back after a turn.
constexpr size_t kCrowded = kMostHeld / 2;
// The rest is kept for endpoints that are not failing.
constexpr size_t kMostWithFailing = kMostHeld * 3 / 4;
constexpr absl::Duration kTurn = absl::Seconds(2);
// Shared evenly by users, beside the one that each endpoint may always have. While shares shrink,
// there may be twice as many.
constexpr size_t kInFlight = 512;
// Of events, whose JSON can be six times as large. Past the first, only small ones are sent.
constexpr size_t kBytesInFlight = 3 << 20;
constexpr size_t kSmallEventBytes = 2 << 10;
constexpr int kEventsInARound = 4096;

bool IsWanted(const pb::Event& event, const pb::WebhookEndpoint& endpoint) {
  return endpoint.event_types().empty() ||
         std::ranges::count(endpoint.event_types(), event.type()) > 0;
}

absl::Status MeasureLag(Pool& pool) {
  return pool.Run(webhooks_sql::kLag, {}, [](const Row& row) {
    metrics::SetWebhookLag(row.Time("now") - row.Time("oldest"));
  });
}

}  // namespace

// One endpoint's part of a round.
struct Sender::Turn {
  std::shared_ptr<Held> held;
  bool is_new = false;
  bool is_over = false;
  Feed::Range wanted{};
  pb::ListEventsResponse read;

  // What is to be recorded.
  int64_t delivered = 0;
  Failures failures;
  std::string last_error;
  bool pauses = false;
  // Set if the lease ends.
  std::optional<absl::Duration> rest;
};

Sender::Sender(Pool& pool, const WebhookOptions& options, SigningKeys keys)
    : pool_(pool),
      keys_(std::move(keys)),
      courier_(options),
      sending_([this](const std::stop_token& stop) {
        // On a busy machine, callers come first.
        setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + 5);
        for (; !stop.stop_requested(); courier_.Work(absl::Milliseconds(100))) Send();
      }),
      rounds_(absl::Milliseconds(100),
              [this] {
                const absl::Time start = absl::Now();
                LogIfFailed("send webhooks",
                            pool_.Use([&](Session& session) { return Round(session); }));
                // A busy replica would ask for a round at every commit.
                absl::SleepFor(std::clamp((absl::Now() - start) * 2, absl::Milliseconds(20),
                                          absl::Milliseconds(200)));
              }),
      lag_monitor_(absl::Seconds(2),
                   [&pool] { LogIfFailed("measure the webhooks' lag", MeasureLag(pool)); }) {}

Sender::~Sender() {
  rounds_.Stop();
  sending_ = {};
  std::vector<Turn> turns;
  {
    const absl::MutexLock lock(mutex_);
    for (const auto& [id, held] : held_) turns.push_back({held});
  }
  if (turns.empty()) return;
  for (Turn& turn : turns) Conclude(turn, /*is_stopping=*/true);
  LogIfFailed("release endpoints", pool_.Use(absl::Now() + absl::Seconds(1), [&](Session& session) {
    return Record(session, turns);
  }));
}

absl::Status Sender::Round(Session& session) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Turn> turns, BeginTurns(session));
  std::vector<std::string> users;
  for (const Turn& turn : turns) {
    if (turn.wanted.count > 0) users.push_back(turn.held->endpoint.user);
  }
  // A feed that cannot be numbered or read now must not cost the others their leases.
  if (const absl::Status numbered = NumberEvents(session, users).status();
      absl::IsUnavailable(numbered))
    return numbered;
  const absl::Time stop_reading = absl::Now() + absl::Seconds(1);
  int events = 0;
  for (Turn& turn : turns) {
    if (turn.wanted.count > 0 && absl::Now() < stop_reading && events < kEventsInARound) {
      absl::StatusOr<pb::ListEventsResponse> page =
          ReadNumbered(session, turn.held->endpoint.user, turn.wanted);
      if (absl::IsUnavailable(page.status())) return page.status();
      if (page.ok()) {
        turn.read = *std::move(page);
        events += turn.read.events_size();
      } else if (absl::IsOutOfRange(page.status())) {
        const absl::MutexLock lock(mutex_);
        turn.held->window.GiveUp("The next event is no longer kept. Resume from a later one.");
      } else {
        LogIfFailed("read a feed for a webhook", page.status());
      }
    }
    Conclude(turn, /*is_stopping=*/false);
  }
  return turns.empty() ? absl::OkStatus() : Record(session, turns);
}

absl::StatusOr<std::vector<Sender::Turn>> Sender::BeginTurns(Session& session) {
  std::vector<Turn> turns;
  {
    const absl::MutexLock lock(mutex_);
    for (const auto& [id, held] : held_) turns.push_back({held});
  }
  ABSL_ASSIGN_OR_RETURN(
      std::vector<Endpoint> due,
      session.Query(webhooks_sql::kFindDue,
                    Params()
                        .Set("count", int64_t{kMostHeld * 4})
                        .SetTable("keys", keys_.ids(), Column("id", std::identity())),
                    ReadEndpoint));
  absl::flat_hash_set<std::string> users;
  for (const Turn& turn : turns) users.insert(turn.held->endpoint.user);
  const size_t before = turns.size();
  const absl::MutexLock lock(mutex_);
  for (Endpoint& endpoint : due) {
    if (held_.contains(endpoint.shown.id()) ||
        turns.size() >= (endpoint.failures.count > 0 ? kMostWithFailing : kMostHeld))
      continue;
    if (users.insert(endpoint.user).second || turns.size() < kCrowded)
      turns.push_back({std::make_shared<Held>(std::move(endpoint)), /*is_new=*/true});
  }
  const bool others_wait = turns.size() - before < due.size();
  for (Turn& turn : turns) {
    turn.is_over = others_wait && absl::Now() - turn.held->since > kTurn;
    if (turn.is_over) continue;
    const Window::Room room = turn.held->window.room();
    turn.wanted = {turn.held->window.last_added(), room.events, room.bytes};
  }
  return turns;
}

void Sender::Conclude(Turn& turn, bool is_stopping) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(mutex_);
  const Window& window = turn.held->window;
  turn.delivered = window.delivered();
  turn.failures = window.failures();
  turn.last_error = window.last_error();
  turn.pauses = window.has_given_up();
  const std::optional<absl::Time> rest_until = window.RestUntil(now);
  if (is_stopping || turn.pauses || (rest_until && turn.read.events().empty()) ||
      (turn.is_over && window.in_flight() == 0))
    turn.rest = std::max(rest_until.value_or(now), window.quiet_until()) - now;
  if (turn.rest || turn.is_over) turn.held->may_send_until = absl::InfinitePast();
}

// The events go into the windows only after this commit, which waits for a synchronous standby to
// have all that came before it. So none is sent that a failover could take back.
absl::Status Sender::Record(Session& session, std::span<Turn> turns) {
  const absl::Time start = absl::Now();
  std::vector<bool> is_ours(turns.size());
  const absl::Status status = session.Run(
      webhooks_sql::kRecord,
      Params().SetTable(
          "reports", turns, Column("user_id", [](const Turn& t) { return t.held->endpoint.user; }),
          Column("id", [](const Turn& t) { return t.held->endpoint.shown.id(); }),
          Column("lease", [](const Turn& t) { return t.held->lease; }),
          Column("next_lease",
                 [](const Turn& t) { return t.held->lease + (t.is_new || t.rest ? 1 : 0); }),
          Column("due_in", [](const Turn& t) { return t.rest.value_or(kLease); }),
          Column("delivered_sequence", &Turn::delivered),
          Column("failures", [](const Turn& t) { return t.failures.count; }),
          Column("failing_since",
                 [](const Turn& t) {
                   return t.failures.count > 0 ? std::optional(t.failures.since) : std::nullopt;
                 }),
          Column("last_error", &Turn::last_error), Column("paused", &Turn::pauses)),
      [&](const Row& row) { is_ours[row.Index(turns.size())] = true; });
  if (absl::IsAborted(status)) {
    // A locked row waits for a later round, and the others go on.
    if (turns.size() == 1) return absl::OkStatus();
    ABSL_RETURN_IF_ERROR(Record(session, turns.first(turns.size() / 2)));
    return Record(session, turns.subspan(turns.size() / 2));
  }
  ABSL_RETURN_IF_ERROR(status);
  for (size_t i = 0; i < turns.size(); ++i) {
    Turn& turn = turns[i];
    Held& held = *turn.held;
    const absl::MutexLock lock(mutex_);
    if (is_ours[i] && turn.pauses) {
      Log(Level::kWarning, "pausing a webhook endpoint",
          {{"endpoint", held.endpoint.shown.id()},
           {"user", held.endpoint.user},
           {"cause", turn.last_error}});
    }
    if (!is_ours[i] || turn.rest) {
      held_.erase(held.endpoint.shown.id());
      continue;
    }
    held.lease += turn.is_new ? 1 : 0;
    if (!turn.is_over) held.may_send_until = start + kLease;
    held_[held.endpoint.shown.id()] = turn.held;
    for (const pb::Event& event : turn.read.events())
      held.window.Add(event, IsWanted(event, held.endpoint.shown));
    turn.read.mutable_events()->DeleteSubrange(0, turn.read.events_size());
    if (held.window.last_added() < turn.read.last_sequence()) Wake();
  }
  courier_.Wake();
  return absl::OkStatus();
}

void Sender::Send() {
  const absl::Time now = absl::Now();
  std::vector<std::pair<std::shared_ptr<Held>, const pb::Event*>> taken;
  {
    const absl::MutexLock lock(mutex_);
    absl::flat_hash_map<std::string_view, size_t> in_flight;
    size_t bytes = 0;
    for (const auto& [id, held] : held_) {
      in_flight[held->endpoint.user] += held->window.in_flight();
      bytes += held->window.bytes_in_flight();
    }
    for (const auto& [id, held] : held_) {
      for (size_t& of_user = in_flight[held->endpoint.user];
           now < held->may_send_until &&
           (held->window.in_flight() == 0 || (of_user < kInFlight / in_flight.size() &&
                                              courier_.in_flight() + taken.size() < kInFlight * 2));
           ++of_user) {
        const pb::Event* event =
            held->window.Take(now, bytes < kBytesInFlight ? SIZE_MAX : kSmallEventBytes);
        if (event == nullptr) break;
        bytes += event->ByteSizeLong();
        taken.emplace_back(held, event);
      }
    }
  }
  for (const auto& [held, event] : taken) {
    courier_.Start(Pack(*event, held->endpoint, keys_, now),
                   [this, held, sequence = event->sequence()](const Receipt& receipt) {
                     metrics::CountWebhookAttempt(receipt.error.empty());
                     const absl::MutexLock lock(mutex_);
                     held->window.Report(sequence, receipt, absl::Now());
                   });
  }
}

}  // namespace oncepay
