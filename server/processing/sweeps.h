#pragma once

#include "jobs/runner.h"

namespace oncepay {

// Fails the charges whose time is over and that were never sent. That needs no processor, so every
// replica does it for every account, in an outage too. `on_commit` is told of those that it fails.
Sweep TimeChargesOut(const std::function<void()>& on_commit);

// Has each of an account's holds polled once it should have lapsed.
Sweep PollLapsedHolds(const std::string& account);

// Publishes the age of the oldest operation that is owed, and warns when it is too old. Also counts
// open discrepancies and the payments that cannot be read.
Sweep MeasureBacklog();

}  // namespace oncepay
