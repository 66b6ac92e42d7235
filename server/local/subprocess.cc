#include "local/subprocess.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace oncepay {
namespace {

// Keeps the right to pass through root's directories, where the programs and the data may lie.
bool BecomeNobody() {
  prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP);
  if (setgroups(0, nullptr) != 0 || setgid(kNobody) != 0 || setuid(kNobody) != 0) return false;
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  constexpr uint32_t kKept = 1U << CAP_DAC_OVERRIDE;
  std::array<__user_cap_data_struct, 2> capabilities{{{kKept, kKept, kKept}}};
  syscall(SYS_capset, &header, capabilities.data());
  prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0);
  return true;
}

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Subprocess>> Subprocess::Start(Command command) {
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::string_view(*entry).find('=') + 1);
    if (std::ranges::none_of(command.environment,
                             [&](const std::string& set) { return set.starts_with(name); }))
      command.environment.emplace_back(*entry);
  }
  const std::vector<char*> arguments = Pointers(command.arguments);
  const std::vector<char*> environment = Pointers(command.environment);
  if (command.errors.empty()) command.errors = command.output;
  const pid_t pid = fork();
  if (pid < 0) return absl::ErrnoToStatus(errno, "cannot start a process");
  if (pid > 0) return std::unique_ptr<Subprocess>(new Subprocess(pid, command.stop_signal));

  constexpr int kAppend = O_WRONLY | O_CREAT | O_APPEND;
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(open(command.output.c_str(), kAppend, 0600), STDOUT_FILENO);
  dup2(open(command.errors.c_str(), kAppend, 0600), STDERR_FILENO);
  syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
  setpgid(0, 0);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  if (!command.unprivileged || geteuid() != 0 || BecomeNobody()) {
    prctl(PR_SET_PDEATHSIG, command.stop_signal);
    execve(arguments.front(), arguments.data(), environment.data());
  }
  perror(arguments.front());
  _exit(127);
}

Subprocess::~Subprocess() {
  Signal(stop_signal_);
  Wait();
}

void Subprocess::Signal(int signal) {
  if (IsRunning()) kill(pid_, signal);
}

void Subprocess::Reap(int options) {
  if (int status = 0; !exit_code_ && waitpid(pid_, &status, options) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
}

bool Subprocess::IsRunning() {
  Reap(WNOHANG);
  return !exit_code_;
}

int Subprocess::Wait() {
  Reap(0);
  return exit_code_.value_or(-1);
}

absl::StatusOr<std::filesystem::path> FindTool(std::string_view name) {
  const auto variable = [](const char* variable_name) {
    return absl::NullSafeStringView(std::getenv(variable_name));
  };
  const std::filesystem::path here = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  std::vector<std::filesystem::path> directories = {
      variable("ONCEPAY_TOOLS_DIR"), here.parent_path() / "libexec/oncepay/bin", here};
  for (const std::string_view directory : absl::StrSplit(variable("PATH"), ':'))
    directories.emplace_back(directory);
  for (const std::filesystem::path& directory : directories) {
    if (!directory.empty() && access((directory / name).c_str(), X_OK) == 0)
      return directory / name;
  }
  return absl::NotFoundError(absl::StrCat(
      "cannot find ", name, "; put it on PATH, or set ONCEPAY_TOOLS_DIR to its directory"));
}

}  // namespace oncepay
