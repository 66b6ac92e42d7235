#pragma once

#include "accounts/directory.h"

namespace oncepay {

// Tells each account's throttle, once a second, of the other replicas that use the account.
Sweep ShareRates(AccountDirectory& accounts);

}  // namespace oncepay
