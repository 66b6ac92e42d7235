#include "processor/passes.h"

#include "processor/processor_sql.h"
#include "telemetry/log.h"

namespace oncepay {

Passes::Passes(Pool& pool, const Proof& proof, Options options, Step step)
    : pool_(pool),
      proof_(proof),
      options_(std::move(options)),
      step_(std::move(step)),
      thread_(std::min(options_.interval, absl::Seconds(1)),
              [this] { LogIfFailed("go through " + options_.name, RunOnce()); }) {}

absl::Status Passes::RunOnce() {
  while (!abandon_ && proof_.holds()) {
    const absl::Time start = absl::Now();
    Place place;
    std::optional<int64_t> lease;
    ABSL_RETURN_IF_ERROR(pool_.Run(processor_sql::kLeaseCursor,
                                   Params()
                                       .Set("name", options_.name)
                                       .Set("sync_interval", options_.interval)
                                       .Set("duration", options_.timeout * 1.25),
                                   [&](const Row& row) {
                                     place = {row.Time("now"), row.Time("synced_at"),
                                              std::string(row.TextOrNull("cursor").value_or(""))};
                                     lease = row.IntOrNull("lease");
                                     options_.set_lag(
                                         std::max(absl::ZeroDuration(),
                                                  place.now - place.synced_at - options_.interval));
                                   }));
    if (!lease) break;
    const absl::StatusOr<Continuation> rest = step_(place, {start + options_.timeout, abandon_});
    if (absl::IsInternal(rest.status())) {
      LogIfFailed("go through " + options_.name, rest.status());
    } else if (!rest.ok() && !abandon_) {
      Log(Level::kWarning, "a list of the processor's could not be gone through",
          {{"list", options_.name}, {"cause", rest.status().message()}});
    }
    ABSL_RETURN_IF_ERROR(Advance(place, *lease, rest));
    if (!rest.ok() || !rest->has_more) break;
    // So that callers hardly notice a backlog.
    absl::SleepFor(std::min((absl::Now() - start) * 3, absl::Milliseconds(200)));
  }
  return absl::OkStatus();
}

absl::Status Passes::Advance(const Place& place, int64_t lease,
                             const absl::StatusOr<Continuation>& rest) {
  const bool pass_is_over = rest.ok() && !rest->has_more;
  // Also spaces out the passes that webhooks ask for.
  const absl::Duration pause = !rest.ok()     ? absl::Seconds(10)
                               : pass_is_over ? absl::Seconds(1)
                                              : absl::ZeroDuration();
  return pool_.Run(processor_sql::kAdvanceCursor,
                   Params()
                       .Set("name", options_.name)
                       .Set("lease", lease)
                       .Set("cursor", rest.ok() ? rest->cursor : place.cursor)
                       .Set("pass_is_over", pass_is_over)
                       .Set("pause", std::min(pause, options_.interval)));
}

absl::Status HurryPass(Session& session, std::string_view name) {
  return session.Run(processor_sql::kHurryCursor, Params().Set("name", name));
}

}  // namespace oncepay
