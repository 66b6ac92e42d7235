#pragma once

#include "absl/functional/function_ref.h"
#include "absl/synchronization/notification.h"
#include "app/settings.h"

namespace oncepay {

// Wires the modules together, calls `on_serving`, and drains and returns once `stop` is notified.
absl::Status Serve(const Settings& settings, const absl::Notification& stop,
                   absl::FunctionRef<void(const Address&)> on_serving);

}  // namespace oncepay
