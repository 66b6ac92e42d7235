#include "support/database.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/crypto.h"

namespace oncepay::test {
namespace {

std::string SharedUrl() {
  if (const char* url = std::getenv("ONCEPAY_TEST_DATABASE_URL")) return url;
  static const Postgres shared;
  return shared.url();
}

}  // namespace

Postgres::Postgres(const Strings& settings)
    : Postgres(LocalPostgres::Options{
          ScratchPath("postgres"), FreePort(),
          Strings{"listen_addresses=127.0.0.1", "max_connections=200", "wal_keep_size=1GB"} +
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

std::unique_ptr<Postgres> Postgres::AddSynchronousStandby(int standby_port) {
  LocalPostgres::Options options{ScratchPath("standby"), standby_port, options_.settings};
  Must(LocalPostgres::RunTool("pg_basebackup",
                              {"--dbname", url(), "--pgdata", options.data, "--write-recovery-conf",
                               "--checkpoint=fast", "--no-sync"},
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
  Sql(url() + " target_session_attrs=any").Run("SELECT pg_promote()");
}

void Postgres::Set(const std::string& name, const std::string& value) const {
  const std::string any = url() + " target_session_attrs=any";
  Sql sql(any);
  sql.Run(absl::StrCat("ALTER SYSTEM SET ", name, " = '", value, "'"));
  sql.Run("SELECT pg_reload_conf()");
  Await(name, [&] { return Sql(any).Value("SHOW " + name) == value; });
}

std::string Postgres::UrlFor(const std::vector<int>& ports) {
  return absl::StrCat("host=", absl::StrJoin(Strings(ports.size(), "127.0.0.1"), ","),
                      " port=", absl::StrJoin(ports, ","), " user=oncepay dbname=postgres");
}

Sql::Sql(const std::string& url) : session_(Must(Session::Connect(url))) {
  Must(session_->Run("SELECT 1"));
  Run("RESET lock_timeout; RESET statement_timeout; RESET idle_in_transaction_session_timeout");
}

std::string Sql::Value(std::string_view query) {
  return std::string(Must(session_->Run(query)).front().Text(0));
}

int Sql::Count(std::string_view from) {
  return std::stoi(Value(absl::StrCat("SELECT count(*) FROM ", from)));
}

Schema::Schema() : name_("oncepay_test_" + RandomHex(6)), url_(SharedUrl()) {
  Sql(url_).Run("CREATE SCHEMA " + name_);
  if (absl::StrContains(url_, "://")) {
    absl::StrAppend(&url_, absl::StrContains(url_, '?') ? "&" : "?", "options=-csearch_path%3D",
                    name_);
  } else {
    absl::StrAppend(&url_, " options=-csearch_path=", name_);
  }
}

Schema::~Schema() {
  if (const auto session = Session::Connect(url_); session.ok()) {
    (*session)->RunScript(absl::StrCat("DROP SCHEMA ", name_, " CASCADE")).IgnoreError();
  }
}

}  // namespace oncepay::test
