#pragma once

#include <memory>
#include <string>
#include <vector>

#include "auth/authenticator.h"

namespace oncepay {

// Refuses the users of `inner` that are not listed. An entry that ends in * is a prefix.
std::unique_ptr<Authenticator> AllowOnly(std::vector<std::string> users,
                                         std::unique_ptr<Authenticator> inner);

}  // namespace oncepay
