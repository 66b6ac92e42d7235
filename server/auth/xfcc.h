#pragma once

#include <memory>

#include "auth/authenticator.h"

namespace oncepay {

// The user is the URI in the last element of x-forwarded-client-cert. The proxy in front appends
// that element; a caller can have written all the others.
std::unique_ptr<Authenticator> NewXfccAuthenticator();

absl::StatusOr<Identity> UserFromXfcc(std::string_view header);

}  // namespace oncepay
