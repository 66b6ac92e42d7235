#include "app/background.h"

#include "accounts/shared_rate.h"
#include "events/pruner.h"
#include "finance/movements.h"
#include "finance/reconciler.h"
#include "idempotency/sweeper.h"
#include "processing/redirect_pages.h"
#include "processing/sandbox_page.h"
#include "processing/sweeps.h"
#include "processing/webhook_handler.h"

namespace oncepay {

Background::Background(const Settings& settings, Pool& pool, const Processing& processing,
                       AccountKeeper& keeper, Readers& readers,
                       const std::optional<SigningKeys>& signing_keys)
    : processing_(processing),
      keeper_(keeper),
      // The last takes all that is left of the others' paths.
      web_handlers_{
          SandboxAuthenticationPage(processing, readers), SandboxHostedPage(processing, readers),
          PostPage(readers), ReturnPage(processing, readers),
          ProcessorWebhookHandler(processing, readers,
                                  std::bind_front(&AccountKeeper::CredentialsOf, &keeper))},
      syncs_(processing, settings.processor_sync_interval,
             {SyncOfMovements(pool), SyncOfChanges(pool, processing.jobs),
              Reconciler::AsSync(pool, processing, settings.processor_sync_interval)}) {
  JobRunner& runner = processing.jobs;
  runner.Add(operations_);
  runner.Add(polls_);
  runner.Add(inbox_);
  runner.Add(methods_);
  runner.Add(syncs_);
  runner.Add(processing.accounts.Watcher());
  runner.Add(ShareRates(processing.accounts));
  runner.Add(syncs_.Planner());
  if (signing_keys) {
    runner.Add(deliveries_.emplace(settings.webhooks, *signing_keys, runner));
    runner.Add(deliveries_->Planner());
    runner.Add(DeliveryJobs::LagMeter());
  }
  runner.Add(MoveOverdueCharges(processing));
  runner.Add(PollLapsedHolds(processing.accounts));
  runner.Add(MeasureBacklog(processing.accounts));
  runner.Add({"sweep keys", settings.sweep_interval, SweepKeys});
  if (settings.event_retention != absl::InfiniteDuration())
    runner.Add({"delete old events", settings.sweep_interval, Pruner(settings.event_retention)});
}

void Background::Start(std::string public_url) {
  processing_.accounts.SetPublicUrl(std::move(public_url));
  processing_.jobs.Start();
}

void Background::Stop() {
  processing_.jobs.Stop([this] {
    keeper_.Abandon();
    if (deliveries_) deliveries_->Abandon();
  });
}

}  // namespace oncepay
