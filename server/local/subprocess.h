#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace oncepay {

// The account that an unprivileged command runs under when this process is root.
inline constexpr uid_t kNobody = 65534;

struct Command {
  // The first is a path.
  std::vector<std::string> arguments;
  // NAME=VALUE entries, in front of this process's own.
  std::vector<std::string> environment;
  // Files to append to. Without `errors`, both streams go to `output`.
  std::filesystem::path output;
  std::filesystem::path errors;
  bool unprivileged = false;
  // Sent on destruction, and when the thread that started the command ends in any way.
  int stop_signal = SIGKILL;
};

// A child in a process group of its own, so that the terminal's Ctrl-C does not reach it.
class Subprocess {
 public:
  static absl::StatusOr<std::unique_ptr<Subprocess>> Start(Command command);
  ~Subprocess();

  pid_t pid() const { return pid_; }
  void Signal(int signal);
  bool IsRunning();
  // The exit code, or 128 plus the signal.
  int Wait();

 private:
  Subprocess(pid_t pid, int stop_signal) : pid_(pid), stop_signal_(stop_signal) {}
  void Reap(int options);

  const pid_t pid_;
  const int stop_signal_;
  std::optional<int> exit_code_;
};

// Looks in ONCEPAY_TOOLS_DIR, then in this installation, then on PATH.
absl::StatusOr<std::filesystem::path> FindTool(std::string_view name);

}  // namespace oncepay
