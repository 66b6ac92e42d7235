#include "postgres/session.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <pqxx/pqxx>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "postgres/postgres_sql.h"

namespace oncepay {
namespace {

// Later lines quote rows, which hold callers' text.
std::string_view FirstLine(std::string_view message) {
  return message.substr(0, message.find('\n'));
}

std::string Settings(bool local) {
  return absl::StrReplaceAll(postgres_sql::kSettings, {{"$local", local ? "true" : "false"}});
}

absl::StatusCode CodeFor(std::string_view sqlstate) {
  // Lock timeout, deadlock, serialization failure, and losing a race for a unique value.
  for (const std::string_view conflict : {"55P03", "40P01", "40001", "23505"}) {
    if (sqlstate == conflict) return absl::StatusCode::kAborted;
  }
  // Connection, read-only, idle timeout, unknown completion, resources, shutdown and I/O.
  for (const std::string_view away : {"08", "25006", "25P03", "40003", "53", "57", "58"}) {
    if (sqlstate.starts_with(away)) return absl::StatusCode::kUnavailable;
  }
  return sqlstate.empty() ? absl::StatusCode::kUnavailable : absl::StatusCode::kInternal;
}

void ReadRows(const pqxx::result& result, absl::FunctionRef<void(const Row&)> each) {
  std::vector<std::string_view> names(result.columns());
  for (int column = 0; std::string_view& name : names) name = result.column_name(column++);
  std::vector<std::optional<std::string_view>> values;
  for (const auto row : result) {
    values.clear();
    for (const auto field : row)
      values.push_back(field.is_null() ? std::nullopt : std::optional(field.view()));
    each(Row(names, values));
  }
}

}  // namespace

struct Session::State {
  explicit State(PGconn* raw)
      : connection(pqxx::connection::seize_raw_connection(raw)),
        socket(fcntl(connection.sock(), F_DUPFD_CLOEXEC, 0)) {}
  ~State() { close(socket); }

  pqxx::connection connection;
  // A duplicate, because libpq closes its own on an error and the number may then be reused.
  int socket;
  absl::flat_hash_map<std::string, std::string> prepared_names;
  std::optional<bool> pooled;
  bool citus = false;
  bool in_transaction = false;
  absl::Time planned_at = absl::Now();
  bool broken = false;
  bool standby_wait_cancelled = false;
};

absl::StatusOr<std::unique_ptr<Session>> Session::Connect(const std::string& url) {
  PQconninfoOption* parsed = PQconninfoParse(url.c_str(), nullptr);
  // libpq's own message would quote the string, and with it the password.
  if (parsed == nullptr) {
    return absl::InvalidArgumentError(
        "the database URL is not a libpq connection string such as postgresql://user@host/name");
  }
  PQconninfoFree(parsed);

  // What comes before `dbname` is a default that the URL may override.
  const std::array<const char*, 10> names = {"fallback_application_name",
                                             "target_session_attrs",
                                             "connect_timeout",
                                             "keepalives_idle",
                                             "keepalives_interval",
                                             "keepalives_count",
                                             "tcp_user_timeout",
                                             "dbname",
                                             "client_encoding"};
  const std::array<const char*, 10> values = {"oncepay", "read-write", "2",         "5",   "1",
                                              "3",       "5000",       url.c_str(), "UTF8"};
  PGconn* raw = PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1);
  if (PQstatus(raw) != CONNECTION_OK) {
    absl::Status failure = absl::UnavailableError(
        absl::StrCat("cannot reach the database: ", FirstLine(PQerrorMessage(raw))));
    PQfinish(raw);
    return failure;
  }
  auto state = std::make_unique<State>(raw);
  // A commit whose wait for the standby was cancelled reports success, with only a warning. The
  // verbose form names the function that raised it, whatever the server's language.
  state->connection.set_verbosity(pqxx::error_verbosity::verbose);
  PQsetNoticeReceiver(
      raw,
      [](void* cancelled, const PGresult* notice) {
        const char* function = PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION);
        if (function != nullptr && absl::StrContains(function, "SyncRep"))
          *static_cast<bool*>(cancelled) = true;
      },
      &state->standby_wait_cancelled);
  return std::unique_ptr<Session>(new Session(std::move(state)));
}

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}

Session::~Session() = default;

// Here rather than in Connect, so that it falls under the pool's deadline.
void Session::Refresh() {
  pqxx::nontransaction direct(state_->connection);
  if (!state_->pooled) {
    // A pooler makes up the process id that it gives its clients.
    const bool pooled =
        direct.query_value<int>("SELECT pg_backend_pid()") != state_->connection.backendpid();
    state_->citus = direct.query_value<bool>("SELECT to_regclass('pg_dist_partition') IS NOT NULL");
    if (!pooled) direct.exec(Settings(/*local=*/false));
    state_->pooled = pooled;
  } else if (!*state_->pooled && absl::Now() - state_->planned_at > absl::Seconds(1)) {
    // A plan that scans a table was right while that was small, and nothing else would end it.
    direct.exec("DISCARD PLANS");
    state_->planned_at = absl::Now();
  }
}

absl::Status Session::Guard(absl::FunctionRef<void()> action) {
  absl::Status status;
  try {
    action();
  } catch (const pqxx::failure& failure) {
    status = absl::Status(CodeFor(failure.sqlstate()), FirstLine(failure.what()));
  } catch (const UnreadableRow& failure) {
    status = absl::InternalError(failure.what());
  }
  if (state_->standby_wait_cancelled) {
    status = absl::UnavailableError("a commit did not wait for the synchronous standby");
  }
  state_->broken |= absl::IsUnavailable(status);
  return status;
}

absl::Status Session::Run(std::string_view sql, const Params& params,
                          absl::FunctionRef<void(const Row&)> each) {
  pqxx::result result;
  const auto execute = [&] {
    pqxx::params values;
    for (const Params::Param& param : params.all()) values.append(pqxx::binary_cast(param.value));
    if (state_->pooled == true) {
      result = pqxx::nontransaction(state_->connection).exec(params.Expand(sql), values);
      return;
    }
    auto prepared = state_->prepared_names.find(sql);
    if (prepared == state_->prepared_names.end()) {
      const std::string name = absl::StrCat("s", state_->prepared_names.size());
      state_->connection.prepare(name, params.Expand(sql));
      prepared = state_->prepared_names.emplace(sql, name).first;
    }
    result = pqxx::nontransaction(state_->connection).exec(pqxx::prepped(prepared->second), values);
  };
  if (!state_->in_transaction) {
    ABSL_RETURN_IF_ERROR(Guard([&] { Refresh(); }));
  }
  const bool needs_settings = state_->pooled == true && !state_->in_transaction;
  ABSL_RETURN_IF_ERROR(needs_settings ? Transact([&] { return Guard(execute); }) : Guard(execute));
  return Guard([&] { ReadRows(result, each); });
}

absl::Status Session::RunScript(std::string_view sql) {
  return Guard([&] { pqxx::nontransaction(state_->connection).exec(sql); });
}

absl::Status Session::Transact(absl::FunctionRef<absl::Status()> body) {
  static const std::string begin_pooled =
      "BEGIN ISOLATION LEVEL READ COMMITTED;\n" + Settings(/*local=*/true);
  absl::Status status = Guard([&] { Refresh(); });
  if (status.ok()) status = RunScript(state_->pooled == true ? begin_pooled : "BEGIN");
  state_->in_transaction = true;
  if (status.ok()) status = body();
  state_->in_transaction = false;
  if (status.ok()) return RunScript("COMMIT");
  if (!state_->broken && !RunScript("ROLLBACK").ok()) state_->broken = true;
  return status;
}

bool Session::IsCitus() {
  if (!state_->pooled) Guard([&] { Refresh(); }).IgnoreError();
  return state_->citus;
}

void Session::Sever() { shutdown(state_->socket, SHUT_RDWR); }

bool Session::IsUsable() const {
  // The only thing that a server says unasked is goodbye.
  pollfd readable = {.fd = state_->socket, .events = POLLIN};
  return !state_->broken && poll(&readable, 1, 0) == 0;
}

}  // namespace oncepay
