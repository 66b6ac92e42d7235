#pragma once

#include <memory>
#include <string>

#include "auth/authenticator.h"

namespace oncepay {

// Believes a header that a proxy sets. `name` is in lower case.
std::unique_ptr<Authenticator> NewTrustedHeaderAuthenticator(std::string name);

}  // namespace oncepay
