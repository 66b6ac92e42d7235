#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "postgres/params.h"

namespace oncepay {

// One row of a result. NULL reads as empty, zero or false.
class Row {
 public:
  explicit Row(std::vector<std::string_view> fields) : fields_(std::move(fields)) {}

  std::string_view Text(size_t column) const { return fields_.at(column); }
  bool Bool(size_t column) const { return Text(column) == "t"; }
  int64_t Int(size_t column) const;
  std::string Bytea(size_t column) const;
  absl::Time Time(size_t column) const;

 private:
  std::vector<std::string_view> fields_;
};

// Rows are valid only while this is.
class Rows {
 public:
  auto begin() const { return rows_.begin(); }
  auto end() const { return rows_.end(); }
  bool empty() const { return rows_.empty(); }
  size_t size() const { return rows_.size(); }
  const Row& front() const { return rows_.at(0); }

 private:
  friend class Session;
  std::shared_ptr<const void> storage_;
  std::vector<Row> rows_;
};

// One connection, for one thread at a time. Behind a pooler such as PgBouncer, which it detects,
// it keeps no state between transactions. No exception leaves it. Its errors are
//   UNAVAILABLE  the database is away or read-only, or a commit's outcome is unknown;
//   ABORTED      another transaction was in the way, and nothing was written;
//   INTERNAL     anything else.
// Their messages are for operators, and may name hosts and tables.
class Session {
 public:
  // Blocks for up to 2 s for each host in `url`, unless that sets connect_timeout.
  static absl::StatusOr<std::unique_ptr<Session>> Connect(const std::string& url);
  ~Session();

  // Runs one statement, preparing it on first use. Outside Transact it commits by itself.
  absl::StatusOr<Rows> Run(std::string_view sql, const Params& params = {});
  // Runs any number of statements that have no parameters.
  absl::Status RunScript(std::string_view sql);
  // Commits what `body` did if it returns OK, else rolls it back.
  absl::Status Transact(absl::FunctionRef<absl::Status()> body);

  // Whether the database has the Citus extension. False if it cannot be asked.
  bool IsCitus();

  // Makes the statement under way, and all later ones, fail. Safe from any thread.
  void Sever();
  // Whether an idle session is still worth using.
  bool IsUsable() const;

 private:
  struct State;
  explicit Session(std::unique_ptr<State> state);
  void Refresh();
  absl::Status Guard(absl::FunctionRef<void()> action);

  std::unique_ptr<State> state_;
};

}  // namespace oncepay
