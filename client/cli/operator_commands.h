#pragma once

#include "cli/subcommand.h"

namespace oncepay::cli {

// The groups `audit` and `operator`.
void AddOperatorCommands(CommandList& list);

}  // namespace oncepay::cli
