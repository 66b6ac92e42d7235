// Files, programs and threads. Like all of this directory, it throws when set-up fails.
#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/barrier.h"
#include "absl/time/time.h"
#include "local/subprocess.h"

namespace oncepay::test {

using Strings = std::vector<std::string>;

inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

inline Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A new path in a directory that is deleted when this program ends.
std::filesystem::path ScratchPath(std::string_view name);
std::string ReadFile(const std::filesystem::path& path);
// Replaces the file in one step, and returns its path.
std::string WriteFile(const std::filesystem::path& path, std::string_view content);

// Below the range that the kernel gives to outgoing connections, so it stays free over a restart.
int FreePort();
bool IsListening(int port);

// For what another process does. Throws unless `condition` comes true within a minute.
void Await(std::string_view what, const std::function<bool()>& condition);

// One of this project's programs, or else a tool.
std::string Program(std::string_view name);

struct Ran {
  int exit_code = 0;
  std::string out;
  std::string err;
};
// The first argument names a Program.
Ran RunProgram(Strings arguments, Strings environment = {});

// A Program in the background.
class Background {
 public:
  explicit Background(Strings arguments, Strings environment = {}, bool unprivileged = false);
  std::string output() const { return ReadFile(output_); }
  // Throws if the program ends first.
  void AwaitOutput(std::string_view text);
  Subprocess& process() { return *process_; }

 private:
  std::filesystem::path output_ = ScratchPath("output");
  std::unique_ptr<Subprocess> process_;
};

// The results of `task(0)` to `task(count - 1)`, each on its own thread, all released together.
template <typename Task>
auto AtOnce(int count, Task task) {
  std::vector<decltype(task(0))> results(count);
  absl::Barrier start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      start.Block();
      results[i] = task(i);
    });
  }
  threads.clear();
  return results;
}

}  // namespace oncepay::test
