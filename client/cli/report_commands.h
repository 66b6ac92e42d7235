#pragma once

#include "cli/subcommand.h"

namespace oncepay::cli {

void AddReportCommands(CommandList& list);

}  // namespace oncepay::cli
