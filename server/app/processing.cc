#include "app/processing.h"

#include "processor/sandbox/page.h"
#include "processor/sandbox/sandbox.h"
#include "processor/stripe/page.h"

namespace oncepay {

Processing::Processing(const Settings& settings, Pool& pool, Readers& readers,
                       const std::function<void()>& on_commit) {
  if (settings.processor == ProcessorKind::kSandbox)
    pages_.push_back(SandboxAuthenticationPage(readers, on_commit));
  if (settings.processor == ProcessorKind::kStripe || !settings.stripe.webhook_secrets.empty())
    pages_.push_back(
        StripeWebhookPage(settings.stripe.webhook_secrets, readers, [this] { WakeLooker(); }));
  std::unique_ptr<Processor> owner = NewAdapter(settings, pool);
  if (owner == nullptr) return;
  Processor& adapter = *owner;
  name_ = NameIn(kProcessorNames, settings.processor);
  const absl::Duration timeout = settings.processor_timeout;
  worker_.emplace(pool, name_, std::move(owner), timeout, on_commit);
  looker_.emplace(pool, name_, adapter, timeout, on_commit);
  if (adapter.ChangesKeptFor() > absl::ZeroDuration())
    syncer_.emplace(pool, name_, adapter, settings.processor_sync_interval, timeout);
}

std::unique_ptr<Processor> Processing::NewAdapter(const Settings& settings, Pool& pool) {
  switch (settings.processor) {
    case ProcessorKind::kNone:
      return nullptr;
    case ProcessorKind::kSandbox:
      return NewSandbox(public_url_.get_future(), settings.action_timeout);
    case ProcessorKind::kStripe:
      rate_.emplace(pool, std::string(kStripeName), settings.processor_rate);
      return NewStripe(settings.stripe, rate_->throttle(), settings.action_timeout);
  }
  std::abort();
}

}  // namespace oncepay
