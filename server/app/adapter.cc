#include "app/adapter.h"

#include "processor/sandbox/sandbox.h"

namespace oncepay {

ProcessorCredentials CredentialsOf(ProcessorKind processor, const StripeOptions& stripe,
                                   absl::Duration timeout, const std::atomic<bool>& abandon) {
  if (processor == ProcessorKind::kStripe) return StripeCredentials(stripe, timeout, abandon);
  return {std::string(kSandboxName)};
}

std::unique_ptr<Processor> AdapterMaker::Make(const Settings& settings, Pool& pool,
                                              StripeAccess& stripe) {
  switch (settings.processor) {
    case ProcessorKind::kNone:
      return nullptr;
    case ProcessorKind::kSandbox:
      return NewSandbox(pool, public_url_.get_future(), settings.action_timeout);
    case ProcessorKind::kStripe: {
      RateLimits limits = StripeRateLimits(settings.stripe);
      if (settings.processor_rate)
        limits.in_all = limits.for_an_endpoint = *settings.processor_rate;
      rate_.emplace(pool, std::string(kStripeName), limits);
      return NewStripe(stripe, rate_->throttle(), settings.action_timeout);
    }
  }
  std::abort();
}

}  // namespace oncepay
