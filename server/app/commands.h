// The commands that operators run against the database.
#pragma once

#include <functional>
#include <map>

#include "app/flags.h"
#include "postgres/pool.h"

namespace oncepay {

using Command = std::function<absl::Status(Pool&)>;
using Commands = std::map<const CLI::App*, Command>;

// Adds all but `serve` and `processor`.
Commands AddCommands(CLI::App& app, Flags& flags, const Settings& settings);

// For the files that add them.
struct CommandList {
  CLI::App& Group(const char* name, const char* help) const {
    return *app.add_subcommand(name, help)->require_subcommand(1);
  }
  // It runs only on a schema that is up to date.
  CLI::App& Add(CLI::App& parent, const char* name, const char* help, Command run);
  // The same, with --json.
  CLI::App& AddListing(CLI::App& parent, const char* name, const char* help,
                       std::function<absl::Status(Pool&, bool json)> run);

  CLI::App& app;
  Flags& flags;
  Commands commands;
};

CLI::Option* AddScopeFlag(CLI::App& command, std::vector<std::string>& scopes,
                          std::string_view help);

void AddAccountCommands(CommandList& list, const Settings& settings);
void AddKeyCommands(CommandList& list);
void AddStaffCommands(CommandList& list);
void AddWebhookCommands(CommandList& list, const Settings& settings);
void AddOperationCommands(CommandList& list, const Settings& settings);
void AddReconciliationCommands(CommandList& list, const Settings& settings);

}  // namespace oncepay
