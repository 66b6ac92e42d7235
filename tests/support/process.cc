#include "support/process.h"

#include <arpa/inet.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <sstream>

#include "absl/random/random.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/crypto.h"

namespace oncepay::test {
namespace {

namespace fs = std::filesystem;

struct Scratch {
  Scratch() { fs::create_directories(path); }
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  const fs::path path = fs::temp_directory_path() / ("oncepay-test-" + RandomHex(6));
};

bool TryLoopback(int port, int (*action)(int, const sockaddr*, socklen_t)) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool worked =
      action(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(probe);
  return worked;
}

// Keeps other test programs off a port until this one ends, even while no server is on it.
bool Reserve(int port) {
  sockaddr_un name{.sun_family = AF_UNIX};
  absl::StrCat("oncepay-port-", port).copy(&name.sun_path[1], sizeof name.sun_path - 1);
  const int holder = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (bind(holder, reinterpret_cast<sockaddr*>(&name), sizeof name) == 0) return true;
  close(holder);
  return false;
}

}  // namespace

fs::path ScratchPath(std::string_view name) {
  static const Scratch scratch;
  static std::atomic<int> count = 0;
  return scratch.path / absl::StrCat(++count, "-", name);
}

std::string ReadFile(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::string WriteFile(const fs::path& path, std::string_view content) {
  const fs::path draft = path.string() + ".draft";
  std::ofstream(draft, std::ios::binary) << content;
  fs::rename(draft, path);
  return path;
}

int FreePort() {
  // Test programs run side by side, so each counts up from a place of its own.
  static std::atomic<int> next = absl::Uniform(absl::BitGen(), 0, 20000);
  while (true) {
    if (const int port = 10000 + (next++ % 20000); Reserve(port) && TryLoopback(port, bind))
      return port;
  }
}

bool IsListening(int port) { return TryLoopback(port, connect); }

void Await(std::string_view what, const std::function<bool()>& condition) {
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  while (!condition()) {
    if (absl::Now() > deadline)
      throw std::runtime_error(absl::StrCat("timed out waiting for ", what));
    absl::SleepFor(absl::Milliseconds(5));
  }
}

std::string Program(std::string_view name) {
  return name.starts_with("/") ? std::string(name) : Must(FindTool(name)).string();
}

Ran RunProgram(Strings arguments, Strings environment) {
  arguments.front() = Program(arguments.front());
  const fs::path out = ScratchPath("out");
  const fs::path err = ScratchPath("err");
  const int exit_code =
      Must(Subprocess::Start({std::move(arguments), std::move(environment), out, err}))->Wait();
  return {exit_code, ReadFile(out), ReadFile(err)};
}

Background::Background(Strings arguments, Strings environment, bool unprivileged) {
  arguments.front() = Program(arguments.front());
  process_ = Must(
      Subprocess::Start({std::move(arguments), std::move(environment), output_, {}, unprivileged}));
}

void Background::AwaitOutput(std::string_view text) {
  Await(text, [&] {
    const bool running = process_->IsRunning();
    if (absl::StrContains(output(), text)) return true;
    if (!running) throw std::runtime_error("the program ended: " + output());
    return false;
  });
}

}  // namespace oncepay::test
