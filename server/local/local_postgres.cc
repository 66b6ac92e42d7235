#include "local/local_postgres.h"

#include <libpq-fe.h>
#include <unistd.h>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace oncepay {
namespace {

absl::Status HandOver(const std::filesystem::path& directory) {
  if (geteuid() != 0 || chown(directory.c_str(), kNobody, kNobody) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot give ", directory.string(),
                                                 " to an account that PostgreSQL accepts"));
}

absl::StatusOr<std::unique_ptr<Subprocess>> StartTool(std::string_view name,
                                                      std::vector<std::string> arguments,
                                                      const std::filesystem::path& log) {
  ABSL_ASSIGN_OR_RETURN(const std::filesystem::path tool, FindTool(name));
  arguments.insert(arguments.begin(), tool);
  return Subprocess::Start({.arguments = std::move(arguments),
                            .environment = {"LC_ALL=C"},
                            .output = log,
                            .unprivileged = true,
                            .stop_signal = SIGINT});
}

// Under another name until it is whole, so that an interrupted start leaves nothing half made.
absl::Status Initialize(const std::filesystem::path& data, const std::filesystem::path& log) {
  const std::filesystem::path fresh = data.string() + ".new";
  std::filesystem::remove_all(fresh);
  std::filesystem::create_directories(fresh);
  ABSL_RETURN_IF_ERROR(HandOver(fresh));
  ABSL_RETURN_IF_ERROR(LocalPostgres::RunTool(
      "initdb", {"--username=oncepay", "--auth=trust", "--encoding=UTF8", "--locale=C", fresh},
      log));
  std::filesystem::rename(fresh, data);
  return absl::OkStatus();
}

}  // namespace

absl::Status LocalPostgres::RunTool(std::string_view name, std::vector<std::string> arguments,
                                    const std::filesystem::path& log) {
  ABSL_ASSIGN_OR_RETURN(const auto process, StartTool(name, std::move(arguments), log));
  return process->Wait() == 0
             ? absl::OkStatus()
             : absl::InternalError(absl::StrCat(name, " failed; see ", log.string()));
}

absl::StatusOr<std::unique_ptr<LocalPostgres>> LocalPostgres::Start(const Options& options) {
  const std::string log = options.data.string() + ".log";
  if (!std::filesystem::exists(options.data)) {
    ABSL_RETURN_IF_ERROR(Initialize(options.data, log));
  }
  std::unique_ptr<LocalPostgres> postgres(new LocalPostgres);
  postgres->port_ = options.port;
  // Not beside the data: a socket's path may have only about 100 bytes.
  std::string sockets = "/tmp/oncepay-XXXXXX";
  if (mkdtemp(sockets.data()) == nullptr)
    return absl::ErrnoToStatus(errno, "cannot create a directory for PostgreSQL's socket");
  postgres->socket_directory_ = sockets;
  ABSL_RETURN_IF_ERROR(HandOver(sockets));

  std::vector<std::string> arguments = {
      "-D", options.data, "-k", sockets, "-p", absl::StrCat(options.port), "--listen_addresses="};
  for (const std::string& setting : options.settings) arguments.push_back("--" + setting);
  // The server of a killed oncepay-dev may still be shutting down, and holds the data till then.
  for (const absl::Time start = absl::Now();; absl::SleepFor(absl::Milliseconds(100))) {
    const bool was_held = std::filesystem::exists(options.data / "postmaster.pid");
    ABSL_ASSIGN_OR_RETURN(postgres->process_, StartTool("postgres", arguments, log));
    while (postgres->process_->IsRunning() && absl::Now() - start < absl::Minutes(2)) {
      if (PQping(postgres->url().c_str()) == PQPING_OK) return postgres;
      absl::SleepFor(absl::Milliseconds(10));
    }
    if (!was_held || absl::Now() - start > absl::Seconds(30))
      return absl::InternalError("PostgreSQL did not start; see " + log);
  }
}

LocalPostgres::~LocalPostgres() {
  process_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(socket_directory_, ignored);
}

std::string LocalPostgres::url() const {
  return absl::StrCat("host=", socket_directory_, " port=", port_, " user=oncepay dbname=postgres");
}

}  // namespace oncepay
