#include "postgres/connect.h"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <map>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"

namespace oncepay {
namespace {

using Keywords = std::map<std::string, std::string>;

void Add(PQconninfoOption* options, Keywords& keywords) {
  for (const PQconninfoOption* option = options; option && option->keyword; ++option) {
    if (option->val != nullptr) keywords.emplace(option->keyword, option->val);
  }
  PQconninfoFree(options);
}

// The URL's keywords, once for each of its hosts.
absl::StatusOr<std::vector<Keywords>> HostsOf(const std::string& url) {
  PQconninfoOption* parsed = PQconninfoParse(url.c_str(), nullptr);
  // libpq's own message would quote the string, and with it the password.
  if (parsed == nullptr) {
    return absl::InvalidArgumentError(
        "the database URL is not a libpq connection string such as postgresql://user@host/name");
  }
  Keywords given = {{"client_encoding", "UTF8"}};
  Add(parsed, given);
  given.insert({{"fallback_application_name", "oncepay"},
                {"connect_timeout", "2"},
                {"keepalives_idle", "5"},
                {"keepalives_interval", "1"},
                {"keepalives_count", "3"},
                {"tcp_user_timeout", "5000"}});
  Keywords with_variables = given;
  if (!given.contains("service")) Add(PQconndefaults(), with_variables);

  std::map<std::string, std::vector<std::string>> lists;
  for (const char* name : {"host", "hostaddr", "port"})
    lists[name] = absl::StrSplit(with_variables[name], ',');
  std::vector<Keywords> hosts(std::max(lists["host"].size(), lists["hostaddr"].size()), given);
  for (const auto& [name, list] : lists) {
    // A list of another length is one value for all, or else an error that libpq will name.
    for (size_t i = 0; i < hosts.size(); ++i)
      hosts[i][name] = list.size() == hosts.size() ? list[i] : with_variables[name];
  }
  return hosts;
}

absl::Status Failure(const PGconn* raw) {
  const std::string_view message = PQerrorMessage(raw);
  return absl::UnavailableError(message.substr(0, message.find('\n')));
}

// Asks, because a pooler goes on reporting what its first server said. FAILED_PRECONDITION if the
// server is read-only.
absl::StatusOr<Connection> Open(Keywords keywords, const char* target_session_attrs) {
  keywords["target_session_attrs"] = target_session_attrs;
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : keywords) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  Connection connection{
      {PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/0), PQfinish}};
  PGconn* raw = connection.raw.get();
  if (PQstatus(raw) != CONNECTION_OK ||
      PQsendQuery(raw, "SELECT current_setting('transaction_read_only'), pg_backend_pid()") == 0)
    return Failure(raw);

  const std::string where = absl::StrCat("the server at ", PQhost(raw), ", port ", PQport(raw));
  const absl::Time deadline = absl::Now() + absl::Seconds(2);
  bool writable = false;
  while (true) {
    while (PQisBusy(raw) != 0) {
      if (absl::Now() > deadline) return absl::UnavailableError(where + " did not answer");
      pollfd readable = {.fd = PQsocket(raw), .events = POLLIN};
      poll(&readable, 1, 100);
      if (PQconsumeInput(raw) == 0) return Failure(raw);
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(raw), PQclear);
    if (result == nullptr) break;
    if (PQntuples(result.get()) != 1) return Failure(raw);
    writable = PQgetvalue(result.get(), 0, 0) == std::string_view("off");
    // A pooler makes up the process id that it gives its clients.
    connection.pooled = PQgetvalue(result.get(), 0, 1) != absl::StrCat(PQbackendPID(raw));
  }
  if (!writable) return absl::FailedPreconditionError(where + " is read-only");
  return connection;
}

}  // namespace

absl::StatusOr<Connection> ConnectToPrimary(const std::string& url) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Keywords> hosts, HostsOf(url));
  std::vector<std::string> causes;
  for (const Keywords& host : hosts) {
    absl::StatusOr<Connection> connection = Open(host, "any");
    if (connection.ok()) return connection;
    causes.emplace_back(connection.status().message());
    // One name may stand for several servers, which only libpq can go through.
    if (absl::IsFailedPrecondition(connection.status())) connection = Open(host, "read-write");
    if (connection.ok()) return connection;
  }
  return absl::UnavailableError("cannot reach the database: " + absl::StrJoin(causes, "; "));
}

}  // namespace oncepay
