// The commands that operators run against the database.
#pragma once

#include <functional>
#include <map>

#include "app/flags.h"
#include "postgres/pool.h"

namespace oncepay {

using Commands = std::map<const CLI::App*, std::function<absl::Status(Pool&)>>;

// Adds `migrate`, `keys`, `operations` and `discrepancies`.
Commands AddCommands(CLI::App& app, Flags& flags);

}  // namespace oncepay
