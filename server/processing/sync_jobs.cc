#include "processing/sync_jobs.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "processing/discrepancies.h"
#include "processing/inbox.h"
#include "processing/processing_sql.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

std::string NameOfSync(std::string_view account, std::string_view list) {
  return absl::StrCat(account, account.empty() ? "" : " ", list);
}

SyncJobs::SyncJobs(const Processing& processing, absl::Duration interval, std::vector<Sync> syncs)
    : JobsOf({.kind = kSyncJob,
              .capacity = syncs.size(),
              .timeout = processing.accounts.options().timeout,
              .longest_backoff = std::min(interval, absl::Seconds(10))}),
      processing_(processing),
      interval_(interval),
      syncs_(std::move(syncs)) {}

Places SyncJobs::PlacesOf(const std::string& account) const {
  if (account.empty()) return {1};
  // A step takes a thread, so one that would hang does not begin.
  const AccountDirectory::Client client = processing_.accounts.Find(account);
  return {client != nullptr && client->is_usable() ? size_t{2} : 0};
}

Sweep SyncJobs::Planner() {
  const auto plan = [this](Session& session) -> absl::StatusOr<bool> {
    struct Planned {
      WantedJob job;
      const Sync* sync;
      absl::Duration lag;
    };
    std::vector<Planned> all;
    const std::vector<AccountDirectory::Client> clients = processing_.accounts.clients();
    for (const Sync& sync : syncs_) {
      if (sync.is_offered == nullptr) all.push_back({{"", NameOfSync("", sync.list), ""}, &sync});
      for (const AccountDirectory::Client& client : clients) {
        if (sync.is_offered != nullptr && sync.is_offered(client->adapter().abilities()))
          all.push_back({{"", NameOfSync(client->name(), sync.list), client->name()}, &sync});
      }
    }
    std::vector<WantedJob> due;
    ABSL_RETURN_IF_ERROR(session.Run(
        processing_sql::kPlanSyncs,
        Params()
            .Set("interval", interval_)
            .SetTable("wanted", all,
                      Column("name", [](const Planned& one) { return one.job.subject; })),
        [&](const Row& row) {
          Planned& planned = all[row.Index(all.size())];
          planned.lag =
              std::max(absl::ZeroDuration(), row.Time("now") - row.Time("synced_at") - interval_);
          due.push_back(planned.job);
        }));
    for (const auto& [job, sync, lag] : all) {
      if (sync->set_lag != nullptr) sync->set_lag(job.account, lag);
    }
    ABSL_RETURN_IF_ERROR(AddMissingJobs(session, kSyncJob, due));
    for (const WantedJob& job : due) processing_.jobs.Wake(kSyncJob, job.account);
    return false;
  };
  return {"plan syncs", std::min(interval_, absl::Seconds(2)), plan};
}

absl::Status SyncJobs::Load(Session& session, const Batch& jobs) {
  for (SyncJob* job : jobs) {
    job->client = processing_.accounts.Find(job->account);
    ABSL_RETURN_IF_ERROR(
        session
            .QueryOne(processing_sql::kLoadSync, Params().Set("name", job->subject),
                      [&](const Row& row) {
                        job->now = row.Time("now");
                        job->synced_at = row.Time("synced_at");
                        job->pass_began_at = row.TimeOrNull("pass_began_at").value_or(job->now);
                        job->place = {{row.Time("period_start"), row.Time("period_end")},
                                      row.Int("stage"),
                                      {row.String("after_user"), row.String("after_id"),
                                       row.Time("after_time")}};
                        return true;
                      })
            .status());
  }
  return absl::OkStatus();
}

Task<absl::Status> SyncJobs::Run(SyncJob& job) {
  co_return co_await Callback<absl::Status>([&](Callback<absl::Status>::Resume resume) {
    threads_.Submit([this, &job, resume = std::move(resume)]() mutable { resume(TakeStep(job)); });
  });
}

absl::Status SyncJobs::TakeStep(SyncJob& job) const {
  const auto sync = std::ranges::find(
      syncs_, job.subject, [&](const Sync& one) { return NameOfSync(job.account, one.list); });
  if (sync == syncs_.end() ||
      (!job.account.empty() && (job.client == nullptr || !job.client->is_proven())))
    return absl::UnavailableError("this replica cannot go on with it");
  const absl::Time start = absl::Now();
  SyncPlace place = job.place;
  const absl::StatusOr<bool> has_more = sync->step(job, place);
  if (absl::IsInternal(has_more.status())) {
    LogIfFailed("go through " + job.subject, has_more.status());
  } else if (!has_more.ok()) {
    Log(Level::kWarning, "a list of the processor's could not be gone through",
        {{"list", job.subject}, {"cause", has_more.status().message()}});
  }
  ABSL_RETURN_IF_ERROR(has_more.status());
  job.place = place;
  if (*has_more) {
    // So that callers hardly notice a backlog.
    absl::SleepFor(std::min((absl::Now() - start) * 3, absl::Milliseconds(200)));
    job.GoOn();
  }
  return absl::OkStatus();
}

absl::Status SyncJobs::Record(Session& session, const Batch& jobs) {
  ABSL_RETURN_IF_ERROR(Finish(session, jobs));
  for (const SyncJob* job : jobs) {
    if (!job->was_held) continue;
    const auto& [period, stage, cursor] = job->place;
    ABSL_RETURN_IF_ERROR(
        session.Run(processing_sql::kSaveSync, Params()
                                                   .Set("name", job->subject)
                                                   .Set("pass_began_at", job->pass_began_at)
                                                   .Set("is_over", job->next == Job::Next::kEnd)
                                                   .Set("period_start", period.start)
                                                   .Set("period_end", period.end)
                                                   .Set("stage", stage)
                                                   .Set("after_user", cursor.user)
                                                   .Set("after_id", cursor.id)
                                                   .Set("after_time", cursor.time)));
  }
  return absl::OkStatus();
}

// A pass reads from the newest change back to the start of its period, and the period's end is the
// newest that any pass has seen. Times, unlike ids, outlive their changes.
Sync SyncOfChanges(Pool& pool, JobRunner& runner) {
  const auto step = [&pool, &runner](const SyncJob& job, SyncPlace& place) -> absl::StatusOr<bool> {
    AccountClient& account = *job.client;
    const Adapter::Abilities abilities = account.adapter().abilities();
    const absl::StatusOr<ListPart<Notification>> changes = BlockOn(account.adapter().ListChanges(
        account.NewContext(job.deadline), place.period.start, place.cursor.id));
    place.cursor.id = changes.ok() ? changes->next : "";
    if (absl::IsNotFound(changes.status())) return true;
    ABSL_RETURN_IF_ERROR(changes.status());
    const bool is_over = changes->next.empty();
    ABSL_RETURN_IF_ERROR(pool.Insist([&](Session& session) {
      return session.Transact([&]() -> absl::Status {
        ABSL_RETURN_IF_ERROR(StoreNotifications(session, runner, account.name(), changes->items));
        if (!is_over || job.now - job.synced_at <= abilities.changes_kept_for)
          return absl::OkStatus();
        return RecordDiscrepancy(
            session, {{"changes_missed", "since " + ToRfc3339(job.synced_at)}, account.name()});
      });
    }));

    place.period.end = std::max(place.period.end, changes->newest);
    if (is_over) place.period.start = place.period.end - abilities.lists_late_by;
    return !is_over;
  };
  return {kChangesList,
          [](const Adapter::Abilities& abilities) {
            return abilities.changes_kept_for > absl::ZeroDuration();
          },
          metrics::SetSyncLag, step};
}

}  // namespace oncepay
