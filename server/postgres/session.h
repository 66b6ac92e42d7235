#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "postgres/database.h"
#include "postgres/params.h"
#include "postgres/row.h"

namespace oncepay {

// One connection, for one thread at a time. Behind a pooler such as PgBouncer, which it detects,
// it keeps no state between transactions. No exception leaves it. Its errors are
//   UNAVAILABLE  the database is away or read-only, or a commit's outcome is unknown;
//   ABORTED      another transaction was in the way, and nothing was written;
//   INTERNAL     anything else.
// Their messages are for operators, and may name hosts and tables.
class Session {
 public:
  // Blocks as ConnectToPrimary does. With an empty schema, the search path is left as it is.
  static absl::StatusOr<std::unique_ptr<Session>> Connect(const Database& database);
  ~Session();

  // Runs one statement, preparing it on first use. Outside Transact it commits by itself. What it
  // has between `/*citus` and `*/` counts only on Citus.
  absl::Status Run(
      std::string_view sql, const Params& params = {},
      absl::FunctionRef<void(const Row&)> each = [](const Row&) {});

  // Runs a statement, and returns `read(row)` for each of its rows.
  template <typename Read, typename T = std::invoke_result_t<Read, const Row&>>
  absl::StatusOr<std::vector<T>> Query(std::string_view sql, const Params& params, Read read) {
    std::vector<T> all;
    ABSL_RETURN_IF_ERROR(Run(sql, params, [&](const Row& row) { all.push_back(read(row)); }));
    return all;
  }
  // The same, for a statement that always returns one row.
  template <typename Read, typename T = std::invoke_result_t<Read, const Row&>>
  absl::StatusOr<T> QueryOne(std::string_view sql, const Params& params, Read read) {
    ABSL_ASSIGN_OR_RETURN(std::vector<T> all, Query(sql, params, std::move(read)));
    if (all.size() != 1) return absl::InternalError("a statement did not return exactly one row");
    return T(std::move(all.front()));
  }

  // Runs any number of statements that have no parameters. Behind a pooler it has the session's
  // settings only inside Transact.
  absl::Status RunScript(std::string_view sql);
  // Commits what `body` did if it returns OK, else rolls it back.
  absl::Status Transact(absl::FunctionRef<absl::Status()> body);
  // Within Transact. It is called once that has committed, and else dropped.
  void AfterCommit(absl::AnyInvocable<void()> action);

  const std::string& schema() const;
  // Whether Citus has distributed the tables. False if the database cannot be asked.
  bool IsCitus();
  bool IsPooled() const;
  bool HasMetFullDisk() const;

  // Makes the statement under way, and all later ones, fail. Safe from any thread.
  void Sever();
  // Whether an idle session is still worth using.
  bool IsUsable() const;

 private:
  struct State;
  explicit Session(std::unique_ptr<State> state);
  absl::Status Refresh();
  absl::Status Guard(absl::FunctionRef<void()> action);

  std::unique_ptr<State> state_;
};

}  // namespace oncepay
