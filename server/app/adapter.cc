#include "app/adapter.h"

#include "processor/sandbox/sandbox.h"

namespace oncepay {

std::unique_ptr<Processor> AdapterMaker::Make(const Settings& settings, Pool& pool) {
  switch (settings.processor) {
    case ProcessorKind::kNone:
      return nullptr;
    case ProcessorKind::kSandbox:
      return NewSandbox(pool, public_url_.get_future(), settings.action_timeout);
    case ProcessorKind::kStripe:
      rate_.emplace(pool, std::string(kStripeName), settings.processor_rate);
      return NewStripe(settings.stripe, rate_->throttle(), settings.action_timeout);
  }
  std::abort();
}

}  // namespace oncepay
