#include "processor/syncer.h"

#include "processor/discrepancies.h"
#include "processor/hints.h"
#include "processor/processor_sql.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

struct Syncer::Place {
  absl::Time now;
  absl::Time synced_at;
  // Absent if no pass is due, or if another replica has it.
  std::optional<int64_t> lease;
  std::string cursor;
};

Syncer::Syncer(Pool& pool, std::string name, Processor& processor, absl::Duration interval,
               absl::Duration timeout)
    : pool_(pool),
      name_(std::move(name)),
      processor_(processor),
      interval_(interval),
      timeout_(timeout),
      thread_(std::min(interval, absl::Seconds(1)),
              [this] { LogIfFailed("fetch the processor's changes", RunOnce()); }) {}

absl::Status Syncer::RunOnce() {
  for (bool has_more = true; has_more && !abandon_;) {
    const Errand errand{absl::Now() + timeout_, abandon_};
    std::optional<Place> place;
    ABSL_RETURN_IF_ERROR(pool_.Run(processor_sql::kLeaseCursor,
                                   Params()
                                       .Set("processor", name_)
                                       .Set("sync_interval", interval_)
                                       .Set("duration", timeout_ * 1.25),
                                   [&](const Row& row) {
                                     place = {row.Time("now"), row.Time("synced_at"),
                                              row.IntOrNull("lease"),
                                              std::string(row.TextOrNull("cursor").value_or(""))};
                                   }));
    if (!place) break;
    metrics::SetSyncLag(std::max(absl::ZeroDuration(), place->now - place->synced_at - interval_));
    if (!place->lease) break;
    const absl::StatusOr<Changes> changes = processor_.FetchChanges(place->cursor, errand);
    if (!changes.ok() && !abandon_) {
      Log(Level::kWarning, "the processor's changes could not be fetched",
          {{"cause", changes.status().message()}});
    }
    ABSL_RETURN_IF_ERROR(pool_.Insist([&](Session& session) {
      return session.Transact([&] { return Store(session, *place, changes); });
    }));
    has_more = changes.ok() && changes->has_more;
  }
  return absl::OkStatus();
}

absl::Status Syncer::Store(Session& session, const Place& place,
                           const absl::StatusOr<Changes>& changes) {
  const bool pass_is_over = changes.ok() && !changes->has_more;
  if (changes.ok()) {
    ABSL_RETURN_IF_ERROR(StoreHints(session, name_, changes->hints));
    ABSL_RETURN_IF_ERROR(session.Run(processor_sql::kForgetEvents));
  }
  if (pass_is_over && place.now - place.synced_at > processor_.ChangesKeptFor()) {
    ABSL_RETURN_IF_ERROR(RecordDiscrepancy(
        session, {{"changes_missed", "since " + ToRfc3339(place.synced_at)}, name_}));
  }
  // Also spaces out the passes that webhooks ask for.
  const absl::Duration pause = !changes.ok()  ? absl::Seconds(10)
                               : pass_is_over ? absl::Seconds(1)
                                              : absl::ZeroDuration();
  return session.Run(processor_sql::kAdvanceCursor,
                     Params()
                         .Set("processor", name_)
                         .Set("lease", place.lease.value_or(0))
                         .Set("cursor", changes.ok() ? changes->next_cursor : place.cursor)
                         .Set("pass_is_over", pass_is_over)
                         .Set("pause", std::min(pause, interval_)));
}

absl::Status HurrySync(Session& session, std::string_view processor) {
  return session.Run(processor_sql::kHurryCursor, Params().Set("processor", processor));
}

}  // namespace oncepay
