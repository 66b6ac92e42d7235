#pragma once

#include "bench/report.h"
#include "bench/rig.h"

namespace oncepay::test {

// One round: creates over HTTP and with webhooks, beside plain ones; and how fast events arrive.
void MeasureHttp(Rig& rig, Figures& figures);

}  // namespace oncepay::test
