#pragma once

#include "processing/processing.h"

namespace oncepay {

// Fails the charges whose time is over and that were never sent, and routes the payments whose
// attempts have been silent for too long or are at an account that is down. That needs no
// processor, so every replica does it for every account, in an outage too.
Sweep MoveOverdueCharges(const Processing& processing);

// Has each hold polled once it should have lapsed.
Sweep PollLapsedHolds(const AccountDirectory& accounts);

// Publishes the age of the oldest operation that is owed, and warns when it is too old. Also counts
// open discrepancies and the payments that cannot be read.
Sweep MeasureBacklog(const AccountDirectory& accounts);

// Makes a table parameter with the `name` of each account that `is_wanted`.
Params NamingAccounts(std::string_view table, const AccountDirectory& accounts,
                      absl::FunctionRef<bool(const AccountTerms&)> is_wanted);

}  // namespace oncepay
