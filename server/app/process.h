// What concerns the process as a whole: its signals, its memory and its libraries.

#pragma once

#include "absl/synchronization/notification.h"
#include "app/settings.h"

namespace oncepay {

// Call once, before any thread starts. The result is notified at SIGTERM or SIGINT, after which the
// process has 19 s, and its drain delay, before it is ended by force.
const absl::Notification& PrepareToServe(const Settings& settings);

}  // namespace oncepay
