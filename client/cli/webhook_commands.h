#pragma once

#include "cli/subcommand.h"

namespace oncepay::cli {

void AddWebhookCommands(CommandList& list);

}  // namespace oncepay::cli
