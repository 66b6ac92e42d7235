#pragma once

// Serves the console's files. All that it then does, it does through the public API.

#include "auth/sign_in.h"
#include "http/web_handler.h"

namespace oncepay {

// `public_path` is what a proxy takes off the front of each path. `sign_in` may be null.
std::vector<WebHandler> ConsolePages(const std::string& public_path, const SignInOptions& options,
                                     const SignIn* sign_in);

}  // namespace oncepay
