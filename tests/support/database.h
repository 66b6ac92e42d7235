#pragma once

#include <memory>
#include <string>

#include "local/local_postgres.h"
#include "postgres/session.h"
#include "support/process.h"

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
  std::unique_ptr<Postgres> AddSynchronousStandby(int standby_port = FreePort());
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

// One connection, with none of the server's time-outs.
class Sql {
 public:
  explicit Sql(const std::string& url);

  void Run(std::string_view script) { Must(TryRun(script)); }
  absl::Status TryRun(std::string_view script) { return session_->RunScript(script); }
  // The first column of the first row.
  std::string Value(std::string_view query);
  // `from` is a table, with any WHERE clause.
  int Count(std::string_view from);

 private:
  std::unique_ptr<Session> session_;
};

// An empty schema in ONCEPAY_TEST_DATABASE_URL, or else in a PostgreSQL that this program shares.
class Schema {
 public:
  Schema();
  ~Schema();
  const std::string& url() const { return url_; }

 private:
  std::string name_;
  std::string url_;
};

}  // namespace oncepay::test
