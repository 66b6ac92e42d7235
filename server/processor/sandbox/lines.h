// The sandbox's statement. It keeps none, so its lines follow from ours.
#pragma once

#include "postgres/pool.h"
#include "processor/processor.h"

namespace oncepay {

// Why a refund of the sandbox fails after it has succeeded.
inline constexpr std::string_view kSandboxLateFailure = "expired_or_canceled_card";

std::vector<StatementLine> SandboxLinesOf(const PaymentRecords& records);
absl::StatusOr<StatementPage> FetchSandboxLines(Pool& pool, const Period& period,
                                                const std::string& cursor);

}  // namespace oncepay
