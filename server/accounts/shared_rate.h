#pragma once

#include "accounts/client.h"
#include "jobs/runner.h"

namespace oncepay {

// Tells an account's throttle, once a second, of the other replicas that use the account.
Sweep ShareRate(AccountClient& account);

}  // namespace oncepay
