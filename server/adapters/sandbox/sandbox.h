#pragma once

#include "adapters/adapter.h"

namespace oncepay {

inline constexpr std::string_view kSandboxName = "sandbox";
inline constexpr std::string_view kSandboxAuthenticationPath = "/sandbox/authenticate/";

// Moves no money. The payment method chooses the answer; docs/processors.md lists them. One that
// `reports_later` cannot be read, and gives every outcome in notifications, twice and out of order.
const Adapter& SandboxAdapter(bool reports_later);

std::string SandboxReferenceOf(std::string_view id);
// How the token of its authentication page ends. It shows that a visitor had the page's URL, once
// that is no longer stored: nobody can make it who does not know the `return_url` already.
std::string SandboxSealOf(const pb::Payment& payment);
// What the sandbox says of a payment whose charge it approves.
Outcome SandboxApproval(const pb::Payment& payment);

}  // namespace oncepay
