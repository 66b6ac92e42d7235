#pragma once

#include "absl/functional/function_ref.h"
#include "absl/synchronization/notification.h"
#include "app/settings.h"

namespace oncepay {

// Gets the addresses that were bound. `http` is null if that is off.
using OnServing = absl::FunctionRef<void(const Address& grpc, const Address* http)>;

// Wires the modules together, calls `on_serving`, and drains and returns once `stop` is notified.
absl::Status Serve(const Settings& settings, const absl::Notification& stop, OnServing on_serving);

}  // namespace oncepay
