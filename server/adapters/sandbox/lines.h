#pragma once

// The sandbox's statement. It keeps none, so its lines follow from our own records.

#include "domain/compare.h"

namespace oncepay {

// Why a refund of the sandbox fails after it has succeeded.
inline constexpr std::string_view kSandboxLateFailure = "expired_or_canceled_card";

std::vector<StatementLine> SandboxLinesOf(const PaymentRecords& records);

}  // namespace oncepay
