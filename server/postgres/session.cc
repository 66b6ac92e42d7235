#include "postgres/session.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <pqxx/pqxx>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "postgres/connect.h"
#include "postgres/postgres_sql.h"

namespace oncepay {
namespace {

// Later lines quote rows, which hold callers' text.
std::string_view FirstLine(std::string_view message) {
  return message.substr(0, message.find('\n'));
}

constexpr std::string_view kDiskFull = "53100";

absl::StatusCode CodeFor(std::string_view sqlstate) {
  // Lock timeout, deadlock, serialization failure, and losing a race for a unique value.
  for (const std::string_view conflict : {"55P03", "40P01", "40001", "23505"}) {
    if (sqlstate == conflict) return absl::StatusCode::kAborted;
  }
  // Connection, read-only, idle timeout, unknown completion, resources, shutdown and I/O.
  for (const std::string_view away : {"08", "25006", "25P03", "40003", "53", "57", "58"}) {
    if (sqlstate.starts_with(away)) return absl::StatusCode::kUnavailable;
  }
  // A prepared statement is gone, or no longer fits its table. A new session will do.
  if (sqlstate == "26000" || sqlstate == "0A000") return absl::StatusCode::kUnavailable;
  return sqlstate.empty() ? absl::StatusCode::kUnavailable : absl::StatusCode::kInternal;
}

void ReadRows(const pqxx::result& result, absl::FunctionRef<void(const Row&)> each) {
  if (result.empty()) return;
  Row::Indexes columns(result.columns());
  for (int column = 0; column < result.columns(); ++column)
    columns.emplace(result.column_name(column), column);
  std::vector<std::optional<std::string_view>> values;
  for (const auto row : result) {
    values.clear();
    for (const auto field : row)
      values.push_back(field.is_null() ? std::nullopt : std::optional(field.view()));
    each(Row(columns, values));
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
  bool pooled = false;
  std::string schema;
  std::string settings;
  bool citus = false;
  bool in_transaction = false;
  std::vector<absl::AnyInvocable<void()>> after_commit;
  absl::Time refreshed_at = absl::InfinitePast();
  bool broken = false;
  bool met_full_disk = false;
  bool standby_wait_cancelled = false;
};

absl::StatusOr<std::unique_ptr<Session>> Session::Connect(const Database& database) {
  ABSL_ASSIGN_OR_RETURN(Connection connection, ConnectToPrimary(database.url));
  PGconn* raw = connection.raw.release();
  auto state = std::make_unique<State>(raw);
  state->pooled = connection.pooled;
  state->schema = database.schema;
  state->settings = absl::StrReplaceAll(
      postgres_sql::kSettings,
      {{"$local", state->pooled ? "true" : "false"},
       {"$schema", database.schema.empty() ? "NULL" : state->connection.quote(database.schema)}});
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

// Once a second, since a DBA may have changed anything. A plan that scans a table was right while
// that was small, and nothing else would end it.
absl::Status Session::Refresh() {
  if (absl::AbsDuration(absl::Now() - state_->refreshed_at) < absl::Seconds(1))
    return absl::OkStatus();
  const std::string script = state_->pooled
                                 ? std::string(postgres_sql::kDescribeSession)
                                 : absl::StrCat("DISCARD PLANS; ", postgres_sql::kDescribeSession,
                                                ", (", state_->settings, ")");
  bool writable = false;
  bool citus = false;
  ABSL_RETURN_IF_ERROR(Guard([&] {
    ReadRows(pqxx::nontransaction(state_->connection).exec(script), [&](const Row& row) {
      citus = row.Bool("has_citus");
      writable = row.Bool("writable");
    });
    citus = citus && pqxx::nontransaction(state_->connection)
                         .query_value<bool>(
                             "SELECT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = "
                             "to_regclass('payments'))");
    if (std::exchange(state_->citus, citus) != citus && !state_->prepared_names.empty()) {
      pqxx::nontransaction(state_->connection).exec("DEALLOCATE ALL");
      state_->prepared_names.clear();
    }
  }));
  if (!writable) {
    state_->broken = true;  // Another of the URL's hosts may be the primary now.
    return absl::UnavailableError("the database is read-only");
  }
  state_->refreshed_at = absl::Now();
  return absl::OkStatus();
}

absl::Status Session::Guard(absl::FunctionRef<void()> action) {
  absl::Status status;
  try {
    action();
  } catch (const pqxx::failure& failure) {
    status = absl::Status(CodeFor(failure.sqlstate()), FirstLine(failure.what()));
    state_->met_full_disk |= failure.sqlstate() == kDiskFull;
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
  const auto expand = [&] {
    return params.Expand(state_->citus ? absl::StrReplaceAll(sql, {{"/*citus", ""}, {"*/", ""}})
                                       : sql);
  };
  const auto execute = [&] {
    pqxx::params values;
    for (const Params::Param& param : params.all()) values.append(pqxx::binary_cast(param.value));
    if (state_->pooled) {
      result = pqxx::nontransaction(state_->connection).exec(expand(), values);
      return;
    }
    auto prepared = state_->prepared_names.find(sql);
    if (prepared == state_->prepared_names.end()) {
      const std::string name = absl::StrCat("s", state_->prepared_names.size());
      state_->connection.prepare(name, expand());
      prepared = state_->prepared_names.emplace(sql, name).first;
    }
    result = pqxx::nontransaction(state_->connection).exec(pqxx::prepped(prepared->second), values);
  };
  if (!state_->in_transaction) {
    ABSL_RETURN_IF_ERROR(Refresh());
  }
  const bool needs_settings = state_->pooled && !state_->in_transaction;
  ABSL_RETURN_IF_ERROR(needs_settings ? Transact([&] { return Guard(execute); }) : Guard(execute));
  return Guard([&] { ReadRows(result, each); });
}

absl::Status Session::RunScript(std::string_view sql) {
  return Guard([&] { pqxx::nontransaction(state_->connection).exec(sql); });
}

absl::Status Session::Transact(absl::FunctionRef<absl::Status()> body) {
  ABSL_RETURN_IF_ERROR(Refresh());
  absl::Status status = RunScript(
      state_->pooled ? "BEGIN ISOLATION LEVEL READ COMMITTED;\n" + state_->settings : "BEGIN");
  state_->in_transaction = true;
  if (status.ok()) status = body();
  state_->in_transaction = false;
  auto actions = std::exchange(state_->after_commit, {});
  if (!status.ok()) {
    if (!state_->broken && !RunScript("ROLLBACK").ok()) state_->broken = true;
    return status;
  }
  ABSL_RETURN_IF_ERROR(RunScript("COMMIT"));
  for (auto& action : actions) action();
  return absl::OkStatus();
}

void Session::AfterCommit(absl::AnyInvocable<void()> action) {
  state_->after_commit.push_back(std::move(action));
}

bool Session::IsCitus() {
  if (!state_->in_transaction) Refresh().IgnoreError();
  return state_->citus;
}

const std::string& Session::schema() const { return state_->schema; }

bool Session::IsPooled() const { return state_->pooled; }

bool Session::HasMetFullDisk() const { return state_->met_full_disk; }

void Session::Sever() { shutdown(state_->socket, SHUT_RDWR); }

bool Session::IsUsable() const {
  // The only thing that a server says unasked is goodbye.
  pollfd readable = {.fd = state_->socket, .events = POLLIN};
  return !state_->broken && poll(&readable, 1, 0) == 0;
}

}  // namespace oncepay
