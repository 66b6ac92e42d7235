// The parts of the benchmark that are about company: of replicas, of other users, of a processor.
#pragma once

#include "bench/report.h"
#include "bench/rig.h"

namespace oncepay::test {

// One replica and three, with a synchronous standby 20 ms and 80 ms away.
void MeasureStandby(int rounds, absl::Duration duration, Figures& figures);
// Checkouts behind an import and beside waiting payments, and an import at a processor's limit.
void MeasureProcessor(Rig& rig, Figures& figures);
// A polite user's calls beside each kind of impolite one.
void MeasureNeighbours(Rig& rig, absl::Duration duration, Figures& figures);

}  // namespace oncepay::test
