#pragma once

#include "bench/report.h"
#include "bench/rig.h"

namespace oncepay::test {

// Searches, histories, a summary and an export, among that many payments of one user.
void MeasureBackOffice(Rig& rig, int64_t payments, Figures& figures);

}  // namespace oncepay::test
