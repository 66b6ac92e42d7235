#pragma once

#include <memory>

#include "processor/processor.h"

namespace oncepay {

// Moves no money. The payment method chooses the answer; docs/processors.md lists them.
std::unique_ptr<Processor> NewSandbox();

}  // namespace oncepay
