// Turns the processor's list of changes into hints, so that no webhook is needed.
#pragma once

#include <string>

#include "processor/passes.h"

namespace oncepay {

// For Passes.
std::string NameOfSync(std::string_view processor);
Passes::Step SyncStep(Pool& pool, const std::string& name, Processor& processor);

}  // namespace oncepay
