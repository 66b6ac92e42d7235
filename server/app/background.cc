#include "app/background.h"

#include "accounts/shared_rate.h"
#include "adapters/stripe/stripe.h"
#include "events/pruner.h"
#include "idempotency/sweeper.h"
#include "processing/sandbox_page.h"
#include "processing/sweeps.h"
#include "processing/webhook_handler.h"

namespace oncepay {

Background::Background(const Settings& settings, Pool& pool, JobRunner& runner,
                       AccountKeeper& keeper, Readers& readers,
                       const std::optional<SigningKeys>& signing_keys,
                       const std::function<void()>& on_change)
    : runner_(runner), keeper_(keeper) {
  if (settings.processor != ProcessorKind::kNone) AddAccountJobs(settings, pool, on_change);
  if (settings.processor == ProcessorKind::kSandbox)
    web_handlers_.push_back(SandboxAuthenticationPage(readers, on_change));
  if (settings.processor == ProcessorKind::kStripe || !settings.stripe.webhook_secrets.empty()) {
    web_handlers_.push_back(ProcessorWebhookHandler(
        "/processors/stripe/events", std::string(kStripeName), StripeAdapter(),
        [&keeper] { return keeper.account().credentials(); }, readers, runner));
  }
  if (signing_keys) {
    runner.Add(deliveries_.emplace(settings.webhooks, *signing_keys));
    runner.Add(deliveries_->Planner(runner));
    runner.Add(DeliveryJobs::LagMeter());
  }
  runner.Add(TimeChargesOut(on_change));
  runner.Add(MeasureBacklog());
  runner.Add({"sweep keys", settings.sweep_interval, SweepKeys});
  if (settings.event_retention != absl::InfiniteDuration())
    runner.Add({"delete old events", settings.sweep_interval, Pruner(settings.event_retention)});
}

void Background::AddAccountJobs(const Settings& settings, Pool& pool,
                                const std::function<void()>& on_change) {
  AccountClient& account = keeper_.account();
  const Adapter::Abilities abilities = account.adapter().abilities();
  if (account.throttle() != nullptr) runner_.Add(ShareRate(account));
  runner_.Add(operations_.emplace(account, on_change));
  runner_.Add(polls_.emplace(account, on_change));
  runner_.Add(inbox_.emplace(account.name(), on_change));
  if (abilities.can_read) runner_.Add(PollLapsedHolds(account.name()));

  const absl::Duration interval = settings.processor_sync_interval;
  std::vector<Sync> syncs = {reconciler_.emplace(pool, account, interval).AsSync()};
  if (abilities.changes_kept_for > absl::ZeroDuration())
    syncs.push_back(SyncOfChanges(pool, account, runner_));
  runner_.Add(syncs_.emplace(account, interval, std::move(syncs)));
  runner_.Add(syncs_->Planner(runner_));
}

void Background::Start(std::string public_url) {
  keeper_.account().SetPublicUrl(std::move(public_url));
  runner_.Start();
}

void Background::Stop() {
  runner_.Stop([this] {
    keeper_.Abandon();
    if (deliveries_) deliveries_->Abandon();
  });
}

}  // namespace oncepay
