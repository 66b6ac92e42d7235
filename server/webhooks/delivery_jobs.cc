#include "webhooks/delivery_jobs.h"

#include "absl/random/random.h"
#include "absl/status/status_macros.h"
#include "events/feed.h"
#include "events/sequencer.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"
#include "webhooks/webhooks_sql.h"

namespace oncepay {
namespace {

constexpr size_t kPlaces = 1024;
// Past either, endpoints are given back after a turn.
constexpr size_t kCrowded = kPlaces * 3 / 4;
constexpr size_t kMostBytesHeld = size_t{24} << 20;
constexpr absl::Duration kTurn = absl::Seconds(2);
constexpr absl::Duration kShortestStep = absl::Milliseconds(16);
constexpr absl::Duration kQuietStep = absl::Milliseconds(256);
constexpr int kEventsInARecord = 4096;

bool IsWanted(const pb::Event& event, const pb::WebhookEndpoint& endpoint) {
  return endpoint.event_types().empty() ||
         std::ranges::count(endpoint.event_types(), event.type()) > 0;
}

Params NamingEndpoints(const std::vector<DeliveryJob*>& jobs) {
  Params params;
  params.SetTable("held", jobs, Column("user_id", &Job::user), Column("id", &Job::subject));
  return params;
}

}  // namespace

DeliveryJobs::DeliveryJobs(const WebhookOptions& options, const SigningKeys& keys,
                           JobRunner& runner)
    : JobsOf({.kind = kDeliveryJob,
              .capacity = kPlaces,
              .timeout = absl::Milliseconds(4800),
              .longest_backoff = absl::Seconds(1),
              // For an event that came just as its endpoint's job ended.
              .on_commit = [&runner] { runner.Wake(kDeliveryPlanner); }}),
      runner_(runner),
      key_ids_(keys.ids()),
      sender_(options, keys) {}

Places DeliveryJobs::PlacesOf(const std::string& key_id) const {
  return std::ranges::count(key_ids_, key_id) > 0 ? Places{kPlaces, kPlaces - kCrowded} : Places{};
}

Sweep DeliveryJobs::Planner() const {
  const auto plan = [this](Session& session) -> absl::StatusOr<bool> {
    std::vector<std::string> users;
    std::vector<WantedJob> behind;
    ABSL_RETURN_IF_ERROR(session.Run(
        webhooks_sql::kFindBehind,
        Params().SetTable("keys", key_ids_, Column("id", std::identity())), [&](const Row& row) {
          if (row.Bool("has_pending")) users.push_back(row.String("user_id"));
          if (row.Bool("has_job")) return;
          behind.push_back({row.String("user_id"), row.String("id"), row.String("signing_key_id"),
                            static_cast<Priority>(row.Int("priority"))});
        }));
    // A feed that cannot be numbered now must not hold up the others.
    LogIfFailed("number events", NumberEvents(session, users).status());
    ABSL_RETURN_IF_ERROR(AddMissingJobs(session, kDeliveryJob, behind));
    for (const WantedJob& job : behind) runner_.Wake(kDeliveryJob, job.account);
    return false;
  };
  return {kDeliveryPlanner, absl::Milliseconds(500), plan};
}

Sweep DeliveryJobs::LagMeter() {
  return {"measure the webhooks' lag", absl::Seconds(2), [](Session& session) {
            return session.QueryOne(webhooks_sql::kLag, {}, [](const Row& row) {
              metrics::SetWebhookLag(row.Time("now") - row.Time("oldest"));
              return false;
            });
          }};
}

absl::Status DeliveryJobs::Load(Session& session, const Batch& jobs) {
  Batch fresh = jobs;
  std::erase_if(fresh, [](const DeliveryJob* job) { return job->stream != nullptr; });
  if (fresh.empty()) return absl::OkStatus();
  return session.Run(webhooks_sql::kLoadEndpoints, NamingEndpoints(fresh), [&](const Row& row) {
    DeliveryJob& job = *fresh[row.Index(fresh.size())];
    if (row.Text("signing_key_id") != job.account) return;
    job.stream = sender_.Open(ReadEndpoint(row));
    job.sender = &sender_;
    job.since = absl::Now();
  });
}

Task<absl::Status> DeliveryJobs::Run(DeliveryJob& job) {
  if (job.stream == nullptr) co_return absl::OkStatus();
  job.GoOn();
  if (!job.read) co_return absl::OkStatus();
  // From here on, it runs on the sender's thread.
  co_await sender_.http().Until(absl::InfinitePast());
  {
    const absl::MutexLock lock(sender_.mutex());
    Window& window = job.stream->window;
    for (const pb::Event& event : job.read->events())
      window.Add(event, IsWanted(event, job.stream->endpoint.shown));
    if (!job.turn_is_over) job.stream->may_send_until = job.deadline;
    const bool is_busy =
        !job.read->events().empty() || job.read->last_sequence() > window.last_added();
    const bool is_stuck = window.failures().count > 0 && job.read->events().empty();
    job.length = is_busy && !is_stuck ? kShortestStep
                                      : std::clamp(job.length * 2, kShortestStep, kQuietStep);
  }
  job.read.emplace();
  sender_.Send(job.stream);
  // The more endpoints there are, the longer their steps. All end together, and share a record.
  const absl::Duration length =
      job.length * static_cast<int64_t>(1 + (sender_.CountStreams() / 256));
  co_await sender_.http().Until(absl::UnixEpoch() +
                                absl::Ceil(absl::Now() - absl::UnixEpoch(), length));
  co_return absl::OkStatus();
}

absl::Status DeliveryJobs::Record(Session& session, const Batch& jobs) {
  // The end of the feed, for each endpoint that is as it was loaded.
  absl::flat_hash_map<const DeliveryJob*, int64_t> feed_ends;
  ABSL_RETURN_IF_ERROR(
      session.Run(webhooks_sql::kCheckEndpoints, NamingEndpoints(jobs), [&](const Row& row) {
        const DeliveryJob* job = jobs[row.Index(jobs.size())];
        if (job->stream != nullptr && job->stream->endpoint.version == row.Int("version"))
          feed_ends[job] = row.Int("last_sequence");
      }));
  const bool is_short_of_memory = sender_.CountBytes() > kMostBytesHeld;
  const bool is_crowded = is_short_of_memory || sender_.CountStreams() >= kCrowded;
  const absl::Time stop_reading = absl::Now() + absl::Seconds(1);
  int events = 0;
  Batch unchanged;
  // So that those bounds do not always stop at the same user.
  Batch shuffled = jobs;
  std::ranges::shuffle(shuffled, absl::InsecureBitGen());
  for (DeliveryJob* job : shuffled) {
    if (!feed_ends.contains(job)) {
      // The planner adds another job if it is still behind.
      job->End();
      continue;
    }
    unchanged.push_back(job);
    job->read.emplace().set_last_sequence(feed_ends[job]);
    job->turn_is_over |= is_crowded && absl::Now() - job->since > kTurn;
    if (!job->turn_is_over && events < kEventsInARecord && absl::Now() < stop_reading) {
      ABSL_RETURN_IF_ERROR(ReadEvents(session, *job, is_short_of_memory));
      events += job->read->events_size();
    }
    Conclude(*job);
  }
  ABSL_RETURN_IF_ERROR(Finish(session, jobs));
  std::erase_if(unchanged, [](const DeliveryJob* job) { return !job->was_held; });
  return Save(session, unchanged);
}

absl::Status DeliveryJobs::ReadEvents(Session& session, DeliveryJob& job, bool is_short_of_memory) {
  Window& window = job.stream->window;
  absl::ReleasableMutexLock lock(sender_.mutex());
  const Feed::Range wanted{window.last_added(), window.room().events,
                           is_short_of_memory ? Sender::kSmallEventBytes : window.room().bytes};
  const bool may_read = !is_short_of_memory || window.bytes() == 0;
  lock.Release();
  if (!may_read || wanted.count == 0 || wanted.after_sequence >= job.read->last_sequence())
    return absl::OkStatus();
  absl::StatusOr<pb::ListEventsResponse> page = ReadNumbered(session, job.user, wanted);
  if (absl::IsOutOfRange(page.status())) {
    const absl::MutexLock relock(sender_.mutex());
    window.GiveUp("The next event is no longer kept. Resume from a later one.");
    return absl::OkStatus();
  }
  ABSL_ASSIGN_OR_RETURN(job.read, std::move(page));
  // Only the last can be larger than what was asked for.
  auto& read = *job.read->mutable_events();
  if (is_short_of_memory && !read.empty() &&
      read.rbegin()->ByteSizeLong() > Sender::kSmallEventBytes)
    read.RemoveLast();
  return absl::OkStatus();
}

void DeliveryJobs::Conclude(DeliveryJob& job) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(sender_.mutex());
  const Window& window = job.stream->window;
  const std::optional<absl::Time> rest_until = window.RestUntil(now);
  const absl::Duration rest = std::max(rest_until.value_or(now), window.quiet_until()) - now;
  const bool has_caught_up = window.delivered() >= job.read->last_sequence();
  // A new event would wait for the end of a longer step, whereas the planner hears of it at once.
  if (window.has_given_up() || (has_caught_up && job.length > kShortestStep)) {
    job.End();
  } else if (job.next != Job::Next::kGoOn || (job.turn_is_over && window.in_flight() == 0) ||
             (rest > absl::ZeroDuration() && rest_until && job.read->events().empty())) {
    job.RunAgainIn(std::max(rest, absl::ZeroDuration()));
  }
  if (window.failures().count > 0) job.priority = Priority::kBulk;
  if (job.next != Job::Next::kGoOn || job.turn_is_over)
    job.stream->may_send_until = absl::InfinitePast();
}

absl::Status DeliveryJobs::Save(Session& session, const Batch& jobs) {
  if (jobs.empty()) return absl::OkStatus();
  Params params = NamingEndpoints(jobs);
  {
    const absl::MutexLock lock(sender_.mutex());
    const auto of_window = [](std::string_view name, auto get) {
      return Column(
          name, [get](const DeliveryJob* job) { return std::invoke(get, job->stream->window); });
    };
    params.SetTable(
        "held", jobs,
        Column("version", [](const DeliveryJob* job) { return job->stream->endpoint.version; }),
        of_window("delivered_sequence", &Window::delivered),
        of_window("last_error", &Window::last_error), of_window("paused", &Window::has_given_up),
        of_window("failures", [](const Window& window) { return window.failures().count; }),
        of_window("failing_since", [](const Window& window) {
          return window.failures().count > 0 ? std::optional(window.failures().since)
                                             : std::nullopt;
        }));
  }
  return session.Run(webhooks_sql::kSaveProgress, params, [](const Row& row) {
    if (!row.Bool("paused")) return;
    Log(Level::kWarning, "pausing a webhook endpoint",
        {{"endpoint", row.Text("id")},
         {"user", row.Text("user_id")},
         {"cause", row.Text("last_error")}});
  });
}

}  // namespace oncepay
