#pragma once

#include <future>
#include <memory>
#include <optional>

#include "app/settings.h"
#include "processor/shared_rate.h"

namespace oncepay {

// Those of the processor that the settings name, which is not `none`. See StripeCredentials.
ProcessorCredentials CredentialsOf(ProcessorKind processor, const StripeOptions& stripe,
                                   absl::Duration timeout, const std::atomic<bool>& abandon);

// Makes the processor that the settings name, and holds what that needs. It must outlive it.
class AdapterMaker {
 public:
  // Call once. Null for `none`.
  std::unique_ptr<Processor> Make(const Settings& settings, Pool& pool, StripeAccess& stripe);
  // Call once.
  void SetPublicUrl(const std::string& url) { public_url_.set_value(url); }

 private:
  std::promise<std::string> public_url_;
  std::optional<SharedRate> rate_;
};

}  // namespace oncepay
