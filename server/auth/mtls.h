#pragma once

#include <memory>

#include "auth/authenticator.h"

namespace oncepay {

// The user is the one URI SAN of the client's certificate.
std::unique_ptr<Authenticator> NewMtlsAuthenticator();

}  // namespace oncepay
