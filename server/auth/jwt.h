#pragma once

#include <memory>

#include "auth/authenticator.h"
#include "auth/jwt_keys.h"

namespace oncepay {

// Takes `authorization: Bearer JWT`. Reads the keys again every minute, and up to once a second
// when a token names an unknown one. While they cannot be read, the last good set stays in force.
absl::StatusOr<std::unique_ptr<Authenticator>> NewJwtAuthenticator(JwtOptions options);

}  // namespace oncepay
