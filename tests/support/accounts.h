// Accounts beside the one that a server's flags describe.
#pragma once

#include "support/api.h"

namespace oncepay::test {

inline const Strings kWithSecretsKey = {"--secrets-key=a secrets key that is long enough"};

void AddAccount(const std::string& database_url, const std::string& name, const Strings& flags);
// Until that replica lists it for that user.
void AwaitAccount(const Api& api, const std::string& name);

// A fallback, in Protobuf's text format.
std::string Fallback(std::string_view account, std::string_view payment_method,
                     std::string_view customer = "");

// Such as "stripe FAILED generic_decline, backup CHOSEN".
std::string AttemptsOf(const pb::Payment& payment);

}  // namespace oncepay::test
