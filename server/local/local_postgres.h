#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "local/subprocess.h"

namespace oncepay {

// A private PostgreSQL, for oncepay-dev and the tests. It trusts whoever reaches it, so unless
// told otherwise it listens only on a socket in a directory that nobody else can enter.
class LocalPostgres {
 public:
  struct Options {
    // Created on first use. The log is beside it, with the suffix .log.
    std::filesystem::path data;
    int port = 5432;
    // NAME=VALUE entries.
    std::vector<std::string> settings;
  };

  // Returns once the server takes connections.
  static absl::StatusOr<std::unique_ptr<LocalPostgres>> Start(const Options& options);
  // Runs one of PostgreSQL's programs as the owner of the data, and waits for it.
  static absl::Status RunTool(std::string_view name, std::vector<std::string> arguments,
                              const std::filesystem::path& log);
  // Shuts down cleanly.
  ~LocalPostgres();

  std::string url() const;
  Subprocess& process() { return *process_; }

 private:
  LocalPostgres() = default;

  std::string socket_directory_;
  int port_ = 0;
  std::unique_ptr<Subprocess> process_;
};

}  // namespace oncepay
