#pragma once

#include <memory>
#include <string>

#include "local/local_postgres.h"
#include "support/process.h"

struct pg_conn;

namespace oncepay::test {

// A PostgreSQL on loopback that a test may break. Durability is on, as in production.
class Postgres {
 public:
  explicit Postgres(const Strings& settings = {});

  ~Postgres();

  void Start();
  void Stop() { server_.reset(); }
  // PostgreSQL's immediate stop: no checkpoint, and recovery at the next start.
  void Crash();
  // Starts a copy that streams from this one, and that its commits then wait for.
  // It reaches this one at `link_port`, if that is given.
  std::unique_ptr<Postgres> AddSynchronousStandby(int standby_port = FreePort(), int link_port = 0);
  void AwaitSynchronousStandby() const;
  // Makes a standby the primary, with commits that wait for nobody.
  void Promote();
  // ALTER SYSTEM, and returns once new sessions see it.
  void Set(const std::string& name, const std::string& value) const;

  int port() const { return options_.port; }
  std::string url() const { return UrlFor({port()}); }
  static std::string UrlFor(const std::vector<int>& ports);
  pid_t pid() const { return server_->process().pid(); }

  explicit Postgres(LocalPostgres::Options options);

 private:
  LocalPostgres::Options options_;
  std::unique_ptr<LocalPostgres> server_;
};

// For Sql::Count. Each may be followed by AND.
inline const std::string kOwed = "jobs WHERE kind = 'operation' AND due_at IS NOT NULL";
inline const std::string kPolls = "jobs WHERE kind = 'poll'";
inline const std::string kDeliveries = "jobs WHERE kind = 'delivery'";
inline const std::string kRestingSyncs =
    "syncs WHERE pass_began_at IS NULL AND name <> 'movements'";

// One plain connection, with none of the server's code or settings.
class Sql {
 public:
  explicit Sql(const std::string& url);

  void Run(std::string_view script) { Must(TryRun(script)); }
  absl::Status TryRun(std::string_view script) { return Execute(script).status(); }
  // The first column of the first row.
  std::string Value(std::string_view query) { return Must(Execute(query)).value(); }
  // `from` is a table, with any WHERE clause.
  int Count(std::string_view from);
  bool HasRealCitus() { return Count("pg_extension WHERE extname = 'citus'") > 0; }
  // Or else citus_catalog.sql.
  bool HasCitus() { return Count("pg_class WHERE relname = 'pg_dist_partition'") > 0; }

 private:
  absl::StatusOr<std::optional<std::string>> Execute(std::string_view script);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

// An empty schema in ONCEPAY_TEST_DATABASE_URL, or else in a PostgreSQL that this program shares.
// With ONCEPAY_TEST_AS_CITUS, that one has citus_catalog.sql.
class Schema {
 public:
  Schema();
  explicit Schema(std::string database_url);
  ~Schema();
  const std::string& url() const { return url_; }

 private:
  std::string name_;
  std::string url_;
};

}  // namespace oncepay::test
