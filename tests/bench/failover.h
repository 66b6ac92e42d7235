#pragma once

#include "bench/report.h"
#include "bench/rig.h"

namespace oncepay::test {

// Charges with a fallback while their first account is down, and then hangs, for a minute each.
void MeasureFailover(Figures& figures);
// What 1,000 idle Stripe accounts cost a replica, and its creates and charges.
void MeasureIdleAccounts(Rig& rig, int rounds, Figures& figures);

}  // namespace oncepay::test
