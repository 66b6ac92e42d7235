#include "app/commands.h"

#include <iostream>

#include "postgres/migrator.h"

namespace oncepay {
namespace {

absl::Status RunMigrations(Pool& pool, bool citus) {
  ABSL_ASSIGN_OR_RETURN(const int count, Migrate(pool.database()));
  if (citus) {
    ABSL_RETURN_IF_ERROR(Distribute(pool));
  }
  std::cerr << "Migrations applied: " << count << ". The schema is up to date.\n";
  return absl::OkStatus();
}

}  // namespace

CLI::App& CommandList::Add(CLI::App& parent, const char* name, const char* help, Command run) {
  CLI::App& command = *parent.add_subcommand(name, help);
  flags.AddDatabaseFlags(command);
  commands[&command] = [run = std::move(run)](Pool& pool) -> absl::Status {
    ABSL_RETURN_IF_ERROR(CheckSchema(pool));
    return run(pool);
  };
  return command;
}

CLI::App& CommandList::AddListing(CLI::App& parent, const char* name, const char* help,
                                  std::function<absl::Status(Pool&, bool json)> run) {
  static bool json = false;
  CLI::App& command =
      Add(parent, name, help, [run = std::move(run)](Pool& pool) { return run(pool, json); });
  command.add_flag("--json", json, "Print a JSON array");
  return command;
}

Commands AddCommands(CLI::App& app, Flags& flags, const Settings& settings) {
  CommandList list{app, flags};
  CLI::App& migrate = *app.add_subcommand("migrate", "Bring the database's schema up to date");
  flags.AddDatabaseFlags(migrate);
  static bool citus = false;
  migrate.add_flag("--citus", citus, "Also distribute the tables over a Citus cluster");
  list.commands[&migrate] = [](Pool& pool) { return RunMigrations(pool, citus); };
  AddAccountCommands(list, settings);
  AddKeyCommands(list);
  AddWebhookCommands(list, settings);
  AddOperationCommands(list, settings);
  AddReconciliationCommands(list, settings);
  return list.commands;
}

}  // namespace oncepay
