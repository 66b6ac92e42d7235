#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>

#include "oncepay/client.h"

namespace oncepay::cli {

using Command = std::function<absl::Status(const Client& client, bool json)>;
using Commands = std::map<const CLI::App*, Command>;

// Adds a subcommand for every RPC, `import` and `export`.
Commands AddCommands(CLI::App& app);

}  // namespace oncepay::cli
