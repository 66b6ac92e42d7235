#pragma once

#include "cli/subcommand.h"

namespace oncepay::cli {

// Adds `export`, which writes a whole list as CSV, a page at a time.
void AddExportCommands(CommandList& list);

}  // namespace oncepay::cli
