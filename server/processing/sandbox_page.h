#pragma once

#include <functional>

#include "http/web_handler.h"
#include "postgres/readers.h"

namespace oncepay {

// Stands in for the bank's page on which a payer authenticates. `on_commit` is told of each answer.
WebHandler SandboxAuthenticationPage(Readers& readers, const std::function<void()>& on_commit);

}  // namespace oncepay
