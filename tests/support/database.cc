#include "support/database.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <sys/file.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/crypto.h"

namespace oncepay::test {
namespace {

std::string SharedUrl() {
  if (const char* url = std::getenv("ONCEPAY_TEST_DATABASE_URL")) return url;
  static const Postgres shared;
  if (std::getenv("ONCEPAY_TEST_AS_CITUS") != nullptr && !Sql(shared.url()).HasCitus())
    Sql(shared.url()).Run(ReadFile(ONCEPAY_SOURCE_DIR "/tests/support/citus_catalog.sql"));
  return shared.url();
}

// A copy of a data directory that is made once for each PostgreSQL, since initdb takes seconds.
std::filesystem::path NewDataDirectory() {
  const std::filesystem::path blanks = ONCEPAY_BINARY_DIR "/blank-databases";
  const std::filesystem::path blank =
      blanks / absl::BytesToHexString(Sha256(RunProgram({"postgres", "--version"}).out));
  std::filesystem::create_directories(blanks);
  const int lock = open(blanks.c_str(), O_RDONLY | O_CLOEXEC);
  const absl::Cleanup unlock = [lock] { close(lock); };
  flock(lock, LOCK_EX);
  if (!std::filesystem::exists(blank)) Must(LocalPostgres::Start({.data = blank}));
  std::filesystem::path data = ScratchPath("postgres");
  if (const Ran ran = RunProgram({"cp", "-a", blank, data}); ran.exit_code != 0)
    throw std::runtime_error(ran.err);
  return data;
}

}  // namespace

Postgres::Postgres(const Strings& settings)
    : Postgres(
          LocalPostgres::Options{NewDataDirectory(), FreePort(),
                                 Strings{"listen_addresses=127.0.0.1", "max_connections=200",
                                         "wal_keep_size=1GB", "max_standby_streaming_delay=-1"} +
                                     settings}) {}

Postgres::Postgres(LocalPostgres::Options options) : options_(std::move(options)) { Start(); }

Postgres::~Postgres() {
  if (server_ != nullptr) Crash();
  std::error_code ignored;
  std::filesystem::remove_all(options_.data, ignored);
}

void Postgres::Start() { server_ = Must(LocalPostgres::Start(options_)); }

void Postgres::Crash() {
  server_->process().Signal(SIGQUIT);
  server_->process().Wait();
  Stop();
}

std::unique_ptr<Postgres> Postgres::AddSynchronousStandby(int standby_port, int link_port) {
  LocalPostgres::Options options{ScratchPath("standby"), standby_port, options_.settings};
  Must(LocalPostgres::RunTool(
      "pg_basebackup",
      {"--dbname", link_port != 0 ? UrlFor({link_port}) : url(), "--pgdata", options.data,
       "--write-recovery-conf", "--checkpoint=fast", "--no-sync"},
      options.data.string() + ".log"));
  auto standby = std::make_unique<Postgres>(std::move(options));
  Sql sql(url());
  Await("the standby to catch up",
        [&] { return sql.Count("pg_stat_replication WHERE state = 'streaming'") > 0; });
  Set("synchronous_standby_names", "*");
  AwaitSynchronousStandby();
  return standby;
}

void Postgres::AwaitSynchronousStandby() const {
  Sql sql(url());
  const std::string now = sql.Value("SELECT pg_current_wal_flush_lsn()");
  Await("the standby to be synchronous", [&] {
    return sql.Value("SELECT coalesce(bool_or(sync_state = 'sync' AND flush_lsn >= '" + now +
                     "'), false) FROM pg_stat_replication") == "t";
  });
}

void Postgres::Promote() {
  Set("synchronous_standby_names", "");
  // Not pg_promote's own wait, whose snapshot would hold up the last of the recovery.
  Sql sql(url());
  sql.Run("SELECT pg_promote(wait => false)");
  Await("the promotion", [&] { return sql.Value("SELECT pg_is_in_recovery()") == "f"; });
}

void Postgres::Set(const std::string& name, const std::string& value) const {
  Sql sql(url());
  sql.Run(absl::StrCat("ALTER SYSTEM SET ", name, " = '", value, "'"));
  sql.Run("SELECT pg_reload_conf()");
  Await(name, [&] { return Sql(url()).Value("SHOW " + name) == value; });
}

std::string Postgres::UrlFor(const std::vector<int>& ports) {
  return absl::StrCat("host=", absl::StrJoin(Strings(ports.size(), "127.0.0.1"), ","),
                      " port=", absl::StrJoin(ports, ","), " user=oncepay dbname=postgres");
}

Sql::Sql(const std::string& url) : connection_(PQconnectdb(url.c_str()), PQfinish) {
  if (PQstatus(connection_.get()) != CONNECTION_OK)
    throw std::runtime_error(PQerrorMessage(connection_.get()));
  PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
}

absl::StatusOr<std::optional<std::string>> Sql::Execute(std::string_view script) {
  const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
      PQexec(connection_.get(), std::string(script).c_str()), PQclear);
  const ExecStatusType status = PQresultStatus(result.get());
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
    return absl::UnknownError(PQerrorMessage(connection_.get()));
  if (PQntuples(result.get()) == 0) return std::nullopt;
  return PQgetvalue(result.get(), 0, 0);
}

int Sql::Count(std::string_view from) {
  return std::stoi(Value(absl::StrCat("SELECT count(*) FROM ", from)));
}

Schema::Schema() : Schema(SharedUrl()) {}

Schema::Schema(std::string database_url)
    : name_("oncepay_test_" + RandomHex(6)), url_(std::move(database_url)) {
  Sql(url_).Run("CREATE SCHEMA " + name_);
  if (absl::StrContains(url_, "://")) {
    absl::StrAppend(&url_, absl::StrContains(url_, '?') ? "&" : "?", "options=-csearch_path%3D",
                    name_);
  } else {
    absl::StrAppend(&url_, " options=-csearch_path=", name_);
  }
}

Schema::~Schema() {
  PGconn* connection = PQconnectdb(url_.c_str());
  const std::string drop = "SET client_min_messages = error; DROP SCHEMA " + name_ + " CASCADE";
  PQclear(PQexec(connection, drop.c_str()));
  PQfinish(connection);
}

}  // namespace oncepay::test
