#include "app/processing.h"

#include "processor/sandbox/page.h"
#include "processor/stripe/page.h"
#include "processor/sync.h"
#include "telemetry/metrics.h"

namespace oncepay {

Processing::Processing(const Settings& settings, Pool& pool, AccountKeeper& account,
                       Readers& readers, const std::function<void()>& on_commit)
    : expirer_(pool, on_commit) {
  if (settings.processor == ProcessorKind::kSandbox)
    pages_.push_back(SandboxAuthenticationPage(readers, on_commit));
  if (settings.processor == ProcessorKind::kStripe || !settings.stripe.webhook_secrets.empty())
    pages_.push_back(StripeWebhookPage(account.stripe(), readers, [this] { WakeLooker(); }));
  std::unique_ptr<Processor> owner = maker_.Make(settings, pool, account.stripe());
  if (owner == nullptr) return;
  Processor& adapter = *owner;
  name_ = NameIn(kProcessorNames, settings.processor);
  const absl::Duration timeout = settings.processor_timeout;
  const Proof& proof = account.proof();
  worker_.emplace(pool, name_, proof, std::move(owner), timeout, on_commit);
  looker_.emplace(pool, name_, proof, adapter, timeout, on_commit);
  const absl::Duration interval = settings.processor_sync_interval;
  if (adapter.ChangesKeptFor() > absl::ZeroDuration()) {
    sync_.emplace(pool, proof,
                  Passes::Options{NameOfSync(name_), interval, timeout, metrics::SetSyncLag},
                  SyncStep(pool, name_, adapter));
  }
  reconciler_.emplace(pool, name_, adapter, interval);
  reconciliation_.emplace(
      pool, proof,
      Passes::Options{name_ + " lines", interval, timeout, metrics::SetReconciliationLag},
      std::bind_front(&Reconciler::Continue, &*reconciler_));
}

}  // namespace oncepay
