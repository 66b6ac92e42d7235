#include "app/commands.h"

#include <iostream>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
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

CLI::Option* AddScopeFlag(CLI::App& command, std::vector<std::string>& scopes,
                          std::string_view help) {
  // A blank one is refused, so that an unset shell variable does not grant everything.
  const auto set = [&scopes](const std::vector<std::string>& values) {
    const std::string joined = absl::StrJoin(values, ",");
    for (const std::string_view part : absl::StrSplit(joined, ',')) {
      const std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(part));
      if (std::ranges::count(kScopeNames, name) == 0)
        throw CLI::ValidationError("--scope", "must be one of " + absl::StrJoin(kScopeNames, ", "));
      if (std::ranges::count(scopes, name) == 0) scopes.push_back(name);
    }
  };
  return command
      .add_option_function<std::vector<std::string>>(
          "--scope", set, absl::StrCat(absl::StrJoin(kScopeNames, ", "), ". May repeat. ", help))
      ->allow_extra_args(false);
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
  AddStaffCommands(list);
  AddWebhookCommands(list, settings);
  AddOperationCommands(list, settings);
  AddReconciliationCommands(list, settings);
  return list.commands;
}

}  // namespace oncepay
