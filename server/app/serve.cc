#include "app/serve.h"

#include <malloc.h>

#include <csignal>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink_registry.h"
#include "absl/status/status_macros.h"
#include "auth/api_key.h"
#include "auth/jwt.h"
#include "auth/mtls.h"
#include "auth/trusted_header.h"
#include "auth/xfcc.h"
#include "events/feed.h"
#include "idempotency/sweeper.h"
#include "payments/queries.h"
#include "postgres/migrator.h"
#include "postgres/probe.h"
#include "processor/backlog.h"
#include "processor/sandbox/sandbox.h"
#include "processor/worker.h"
#include "telemetry/admin_server.h"
#include "telemetry/log.h"
#include "telemetry/trace.h"

namespace oncepay {
namespace {

constexpr int kReaderThreads = 4;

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

Level LevelNamed(std::string_view name) {
  if (name == "debug") return Level::kDebug;
  if (name == "info") return Level::kInfo;
  return name == "warning" ? Level::kWarning : Level::kError;
}

absl::StatusOr<std::unique_ptr<Authenticator>> NewAuthenticator(const Settings& settings,
                                                                Pool& pool) {
  if (settings.auth == "trusted-header") return NewTrustedHeaderAuthenticator(settings.user_header);
  if (settings.auth == "jwt") return NewJwtAuthenticator(settings.jwt);
  if (settings.auth == "mtls") return NewMtlsAuthenticator();
  if (settings.auth == "xfcc") return NewXfccAuthenticator();
  return NewApiKeyAuthenticator(pool);
}

// Ready while the database takes writes, until the drain begins.
class Readiness {
 public:
  explicit Readiness(ApiServer& server) : server_(server) {}
  bool IsReady() const { return ready_; }
  void SetDatabaseUp(bool up) {
    const absl::MutexLock lock(mutex_);
    server_.SetReady(ready_ = up && !draining_);
    if (!checked_.HasBeenNotified()) checked_.Notify();
  }
  void Drain() {
    const absl::MutexLock lock(mutex_);
    draining_ = true;
    server_.SetReady(ready_ = false);
  }
  void AwaitFirstCheck() const { checked_.WaitForNotification(); }

 private:
  ApiServer& server_;
  absl::Mutex mutex_;
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
  std::atomic<bool> ready_ = false;
  absl::Notification checked_;
};

absl::Status RunServers(const Settings& settings, const Backend& backend,
                        const absl::Notification& stop,
                        absl::FunctionRef<void(const Address&)> on_serving) {
  ABSL_ASSIGN_OR_RETURN(const auto server, ApiServer::Start(settings.transport, backend));
  Readiness readiness(*server);
  const Probe probe(settings.database_url, [&](bool up) { readiness.SetDatabaseUp(up); });
  std::unique_ptr<AdminServer> admin;
  if (settings.admin_listen) {
    ABSL_ASSIGN_OR_RETURN(
        admin, AdminServer::Start(*settings.admin_listen, [&] { return readiness.IsReady(); }));
  }
  readiness.AwaitFirstCheck();
  Log(Level::kInfo, "serving",
      {{"address", server->address().ToString()},
       {"admin_address", admin != nullptr ? admin->address().ToString() : ""},
       {"auth", settings.auth},
       {"processor", settings.processor},
       {"version", ONCEPAY_VERSION}});
  on_serving(server->address());

  stop.WaitForNotification();
  Log(Level::kInfo, "draining");
  readiness.Drain();
  absl::SleepFor(settings.drain_delay);
  backend.payment_lookout.Drain();
  backend.feed_lookout.Drain();
  return absl::OkStatus();
}

}  // namespace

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

absl::Status Serve(const Settings& settings, const absl::Notification& stop,
                   absl::FunctionRef<void(const Address&)> on_serving) {
  // By default glibc keeps each thread's freed memory apart, which doubles the peak under a flood.
  mallopt(M_ARENA_MAX, std::max(1, static_cast<int>(std::thread::hardware_concurrency()) / 2));
  SetLogLevel(LevelNamed(settings.log_level));
  const LibraryLog library_log;
  Pool pool(settings.database_url, settings.database_connections);
  ABSL_ASSIGN_OR_RETURN(const auto authenticator, NewAuthenticator(settings, pool));
  ABSL_RETURN_IF_ERROR(settings.migrate ? Migrate(pool).status() : CheckSchema(pool));
  ABSL_RETURN_IF_ERROR(WarnOfUnsafeSettings(pool));
  std::optional<TraceExporter> traces;
  if (!settings.otlp_endpoint.empty()) traces.emplace(settings.otlp_endpoint, settings.trace_ratio);

  Readers readers(pool, kReaderThreads);
  Lookout payment_lookout(pool, PaymentSettledSql());
  Lookout feed_lookout(pool, FeedAdvancedSql());
  const std::string processor = settings.processor == "none" ? "" : settings.processor;
  std::optional<Worker> worker;
  if (!processor.empty()) {
    worker.emplace(pool, processor,
                   processor == "stripe" ? NewStripe(settings.stripe) : NewSandbox(),
                   settings.processor_timeout, [&] {
                     payment_lookout.Wake();
                     feed_lookout.Wake();
                   });
  }
  const auto on_commit = [&](bool may_owe_work) {
    if (worker && may_owe_work) worker->Wake();
    feed_lookout.Wake();
  };
  Engine engine(pool, settings.key_ttl);
  PaymentCreator payment_creator(
      engine, {settings.default_currency, settings.max_amount, processor}, on_commit);
  PaymentChanger payment_changer(engine, processor, [&] { on_commit(true); });
  OrderCreator order_creator(engine);
  KeyVoider key_voider(engine);
  const Sweeper sweeper(pool, settings.sweep_interval);
  const BacklogMonitor backlog(pool);
  Admission admission(settings.max_user_calls);
  return RunServers(settings,
                    {admission, *authenticator, readers, key_voider, payment_creator,
                     payment_changer, order_creator, payment_lookout, feed_lookout,
                     settings.key_ttl, settings.key_policy == "required"},
                    stop, on_serving);
}

}  // namespace oncepay
