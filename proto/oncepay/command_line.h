// What the server's and the client's command lines share.

#pragma once

#include <CLI/CLI.hpp>
#include <iostream>
#include <string>

namespace oncepay {

inline CLI::App& ChosenCommand(CLI::App& app) {
  return app.get_subcommands().empty() ? app : ChosenCommand(*app.get_subcommands().front());
}

// Prints why parsing ended, and returns the exit code. CLI11 by itself would say only that a
// subcommand is required, whatever was typed in its place.
inline int ExitAfter(const CLI::ParseError& error, CLI::App& app) {
  if (error.get_exit_code() == 0) return app.exit(error);
  const std::vector<std::string> words = app.remaining(/*recurse=*/true);
  if (!words.empty() && words.front() == "help") return app.exit(CLI::CallForHelp());
  std::string choices;
  for (const CLI::App* choice : ChosenCommand(app).get_subcommands({}))
    choices.append(choices.empty() ? "" : ", ").append(choice->get_name());
  if (choices.empty() || dynamic_cast<const CLI::RequiredError*>(&error) == nullptr) {
    app.exit(error);
  } else {
    std::cerr << app.get_name() << ": "
              << (words.empty() ? "a command is missing"
                                : '"' + words.front() + "\" is not a command")
              << "; choose from " << choices << '\n';
  }
  return 2;
}

}  // namespace oncepay
