#include "app/process.h"

#include <malloc.h>

#include <csignal>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/str_cat.h"

namespace oncepay {
namespace {

// gRPC and Protobuf log through Abseil.
class LibraryLog final : public absl::LogSink {
 public:
  LibraryLog() {
    absl::InitializeLog();
    absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
    absl::AddLogSink(this);
  }
  ~LibraryLog() override { absl::RemoveLogSink(this); }
  void Send(const absl::LogEntry& entry) override {
    Log(entry.log_severity() >= absl::LogSeverity::kError ? Level::kWarning : Level::kDebug,
        "library", {{"text", entry.text_message()}});
  }
};

// Plain HTTP is allowed on loopback because it never leaves the machine. Through the variable, this
// reaches the libcurl inside OpenTelemetry too.
void KeepLoopbackFromProxies() {
  const char* given = std::getenv("no_proxy");
  const std::string others(absl::NullSafeStringView(given ? given : std::getenv("NO_PROXY")));
  if (others != "*")
    setenv("no_proxy", absl::StrCat("localhost,127.0.0.0/8,::1,", others).c_str(), /*replace=*/1);
}

const absl::Notification& WatchForStop(absl::Duration drain_delay) {
  static auto& stop = *new absl::Notification;
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGPIPE}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  sigdelset(&signals, SIGPIPE);
  std::thread([signals, drain_delay] {
    int signal = 0;
    sigwait(&signals, &signal);
    stop.Notify();
    absl::SleepFor(drain_delay + absl::Seconds(19));
    _exit(1);
  }).detach();
  return stop;
}

}  // namespace

const absl::Notification& PrepareToServe(const Settings& settings) {
  // By default glibc keeps each thread's freed memory apart, which doubles the peak under a flood.
  mallopt(M_ARENA_MAX, std::max(1, static_cast<int>(std::thread::hardware_concurrency()) / 2));
  // And it would soon put large requests on the heap too, where they leave holes.
  mallopt(M_MMAP_THRESHOLD, 88 << 10);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  KeepLoopbackFromProxies();
  const absl::Notification& stop = WatchForStop(settings.drain_delay);
  SetLogLevel(settings.log_level);
  static const LibraryLog library_log;
  return stop;
}

}  // namespace oncepay
