#pragma once

#include "bench/report.h"
#include "bench/rig.h"

namespace oncepay::test {

// Both are for this build and, unless it is empty, for the `oncepayd` of an earlier `release`.
// A whole charge, in the times of one commit to a distant standby.
void MeasureCommitsOfCharges(const std::string& release, Figures& figures);
// What a replica with Stripe does when nobody calls, after some have.
void MeasureIdleness(const std::string& release, Figures& figures);

// What hosted pages that wait for their payers cost.
void MeasureOpenPages(Rig& rig, int rounds, Figures& figures);

// How long one user's background work waits behind that of others.
void MeasureTurns(Rig& rig, Figures& figures);

}  // namespace oncepay::test
