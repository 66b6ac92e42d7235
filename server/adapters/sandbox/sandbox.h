#pragma once

#include "adapters/adapter.h"

namespace oncepay {

inline constexpr std::string_view kSandboxName = "sandbox";

// Moves no money. The payment method chooses the answer; docs/processors.md lists them. One that
// `reports_later` cannot be read, and gives every outcome in notifications, twice and out of order.
const Adapter& SandboxAdapter(bool reports_later);

std::string SandboxReferenceOf(std::string_view id);
// What the sandbox says of an attempt whose charge it approves. The payment is AsOnlyAttempt.
Outcome SandboxApproval(const std::string& attempt_id, const pb::Payment& payment);

// An Outcome, for the `payment_method` that the payer has chosen on the hosted page.
Report SandboxPayOnPage(const std::string& attempt_id, const pb::Payment& payment);

}  // namespace oncepay
