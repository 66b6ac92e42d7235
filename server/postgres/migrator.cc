#include "postgres/migrator.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/crypto.h"
#include "postgres/migrations.h"
#include "postgres/postgres_sql.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

constexpr absl::Duration kLongestRun = absl::Hours(24);
constexpr absl::Duration kLongestLockWait = absl::Minutes(10);
// Calls queue behind a migration that waits for a lock, so they get the time in between.
constexpr absl::Duration kPause = absl::Milliseconds(250);

using Migrations = std::vector<Migration>;

absl::StatusOr<Migrations> Missing(Session& session, std::span<const Migration> migrations) {
  ABSL_ASSIGN_OR_RETURN(
      const bool migrated,
      session.QueryOne("SELECT to_regclass('schema_migrations') IS NOT NULL AS migrated", {},
                       [](const Row& row) { return row.Bool("migrated"); }));
  absl::flat_hash_map<std::string, std::string> checksums;
  if (migrated) {
    ABSL_RETURN_IF_ERROR(session.Run(postgres_sql::kListMigrations, {}, [&](const Row& row) {
      checksums[row.Text("name")] = row.Bytea("checksum");
    }));
  }
  Migrations missing;
  for (const Migration& migration : migrations) {
    const auto checksum = checksums.find(migration.name);
    if (checksum == checksums.end()) {
      missing.push_back(migration);
    } else if (checksum->second != Sha256(migration.text)) {
      return absl::FailedPreconditionError(
          absl::StrCat("migration ", migration.name,
                       " has another checksum in the database than in this build"));
    }
  }
  return missing;
}

absl::Status Record(Session& session, const Migration& migration) {
  return session.Run(
      postgres_sql::kRecordMigration,
      Params().Set("name", migration.name).Set("checksum", Bytes{Sha256(migration.text)}));
}

// Tries until it gets its locks.
absl::Status Patiently(absl::FunctionRef<absl::Status()> attempt) {
  for (const absl::Time start = absl::Now();; absl::SleepFor(kPause)) {
    absl::Status status = attempt();
    if (!absl::IsAborted(status) || absl::Now() - start > kLongestLockWait) return status;
  }
}

// With no limit on its time.
absl::Status TransactPatiently(Session& session, absl::FunctionRef<absl::Status()> body) {
  return Patiently([&] {
    return session.Transact([&]() -> absl::Status {
      ABSL_RETURN_IF_ERROR(session.RunScript("SET LOCAL statement_timeout = 0"));
      return body();
    });
  });
}

// A statement ends with a semicolon at the end of a line, unless that is between $$ and $$.
std::vector<std::string> StatementsOf(std::string_view script) {
  std::vector<std::string> statements;
  bool is_quoted = false;
  for (const std::string_view part : absl::StrSplit(script, ";\n", absl::SkipWhitespace())) {
    absl::StrAppend(is_quoted ? &statements.back() : &statements.emplace_back(), part, ";\n");
    const std::vector<std::string_view> around_quotes = absl::StrSplit(part, "$$");
    if (around_quotes.size() % 2 == 0) is_quoted = !is_quoted;
  }
  return statements;
}

absl::Status ApplyInTransaction(Session& session, const Migration& migration) {
  return TransactPatiently(session, [&]() -> absl::Status {
    ABSL_RETURN_IF_ERROR(session.RunScript(postgres_sql::kBeginMigration));
    ABSL_RETURN_IF_ERROR(Record(session, migration));
    // One by one, because Citus sends its workers the whole script that a change of a table is in.
    for (const std::string& statement : StatementsOf(migration.text))
      ABSL_RETURN_IF_ERROR(session.RunScript(statement));
    return session.RunScript(postgres_sql::kEndMigration);
  });
}

// How far a migration of several commits has come. Empty at first.
absl::StatusOr<std::string> ReadCursor(Session& session, const Migration& migration) {
  return session.QueryOne(postgres_sql::kResumeBackfill, Params().Set("name", migration.name),
                          [](const Row& row) { return row.String("cursor"); });
}

absl::Status WriteCursor(Session& session, const Migration& migration, std::string_view cursor) {
  return session.Run(postgres_sql::kAdvanceBackfill,
                     Params().Set("name", migration.name).Set("cursor", cursor));
}

absl::Status Finish(Session& session, const Migration& migration) {
  ABSL_RETURN_IF_ERROR(session.Run("DELETE FROM schema_backfills WHERE name = @name",
                                   Params().Set("name", migration.name)));
  return Record(session, migration);
}

absl::Status RunOutsideTransaction(Session& session, std::string_view statement) {
  if (session.IsPooled()) {
    absl::Status status = session.RunScript(statement);
    if (!absl::IsUnavailable(status)) return status;
    return absl::UnavailableError(absl::StrCat(
        status.message(),
        "; the indexes that are finished are kept. Through a pooler, a role's statement_timeout "
        "cannot be lifted, so give `oncepayd migrate` the URL of PostgreSQL itself"));
  }
  // Such a statement waits for older transactions, but no call waits for it.
  ABSL_RETURN_IF_ERROR(session.RunScript("SET lock_timeout = 0; SET statement_timeout = 0"));
  absl::Status status = session.RunScript(statement);
  status.Update(session.RunScript("SET lock_timeout = '50ms'"));
  return status;
}

// Its cursor is the number of statements that need not be run again.
absl::Status ApplyConcurrently(Session& session, const Database& database,
                               const Migration& migration) {
  const std::vector<std::string> statements =
      StatementsOf(absl::StrReplaceAll(migration.text, {{"@schema", database.schema}}));
  // Citus's workers keep their own lock_timeout, so there a build can fail and must begin again.
  ABSL_RETURN_IF_ERROR(Patiently([&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const std::string cursor, ReadCursor(session, migration));
    size_t done = 0;
    if (!absl::SimpleAtoi(cursor, &done)) done = 0;
    while (done < statements.size()) {
      const std::string& statement = statements[done++];
      ABSL_RETURN_IF_ERROR(RunOutsideTransaction(session, statement));
      // A drop clears away what the build after it has left unfinished, so the two go together.
      if (absl::StrContains(statement, "DROP INDEX")) continue;
      ABSL_RETURN_IF_ERROR(WriteCursor(session, migration, absl::StrCat(done)));
    }
    return absl::OkStatus();
  }));
  return TransactPatiently(session, [&] { return Finish(session, migration); });
}

// Each part commits together with its cursor.
absl::Status Backfill(Session& session, const Migration& migration) {
  for (bool done = false; !done;) {
    ABSL_RETURN_IF_ERROR(TransactPatiently(session, [&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const std::string cursor, ReadCursor(session, migration));
      ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> next,
                            session.Query(migration.text, Params().Set("cursor", cursor),
                                          [](const Row& row) { return row.String("cursor"); }));
      done = next.empty();
      return done ? Finish(session, migration) : WriteCursor(session, migration, next.back());
    }));
  }
  return absl::OkStatus();
}

absl::Status Apply(Session& session, const Database& database, const Migration& migration) {
  if (migration.text.starts_with("-- concurrently\n"))
    return ApplyConcurrently(session, database, migration);
  if (migration.text.starts_with("-- backfill\n")) return Backfill(session, migration);
  return ApplyInTransaction(session, migration);
}

// Runs `work` while `guard` keeps a transaction open with the migrators' lock, which works behind
// a pooler too. It polls, since a waiting statement would hold up CREATE INDEX CONCURRENTLY.
absl::Status Exclusively(Session& guard, absl::FunctionRef<absl::Status()> work) {
  for (bool locked = false; !locked;) {
    ABSL_RETURN_IF_ERROR(guard.Transact([&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(locked,
                            guard.QueryOne(postgres_sql::kLockMigrations, {},
                                           [](const Row& row) { return row.Bool("locked"); }));
      // Another statement ends the first one's portal, and with it the snapshot.
      ABSL_RETURN_IF_ERROR(guard.RunScript("SET LOCAL idle_in_transaction_session_timeout = 0"));
      return locked ? work() : absl::OkStatus();
    }));
    if (!locked) absl::SleepFor(kPause);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Migration> AllMigrations() {
  Migrations all;
  for (const auto& [name, text] : migrations::kAll) all.push_back({name, text});
  return all;
}

absl::StatusOr<int> Migrate(const Database& database, std::span<const Migration> migrations) {
  Pool pool(database, 2);
  const auto find_missing = [&](Session& session) { return Missing(session, migrations); };
  // Finds out within seconds, rather than hours, that the database is away.
  ABSL_ASSIGN_OR_RETURN(Migrations missing, pool.Insist(find_missing));
  const absl::Time deadline = absl::Now() + kLongestRun;
  const auto apply_missing = [&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(missing, pool.Insist(find_missing));
    for (const Migration& migration : missing) {
      Log(Level::kInfo, "migrating", {{"migration", migration.name}});
      const absl::Status status =
          pool.Use(deadline, [&](Session& session) { return Apply(session, database, migration); });
      if (!status.ok()) {
        return {status.code(), absl::StrCat("migration ", migration.name, ": ", status.message())};
      }
    }
    return absl::OkStatus();
  };
  if (!missing.empty()) {
    ABSL_RETURN_IF_ERROR(
        pool.Use(deadline, [&](Session& guard) { return Exclusively(guard, apply_missing); }));
  }
  ABSL_RETURN_IF_ERROR(pool.Insist(CheckRelease));
  return static_cast<int>(missing.size());
}

absl::Status Distribute(Pool& pool) {
  return pool.Use(absl::Now() + kLongestRun, [](Session& session) {
    return Exclusively(session, [&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const bool has_citus,
                            session.QueryOne(postgres_sql::kDescribeSession, {},
                                             [](const Row& row) { return row.Bool("has_citus"); }));
      if (has_citus) return session.RunScript(postgres_sql::kDistribute);
      return absl::FailedPreconditionError(
          "the database lacks Citus; run CREATE EXTENSION citus, and add the workers");
    });
  });
}

absl::Status CheckSchema(Pool& pool) {
  return pool.Insist([](Session& session) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Migrations missing, Missing(session, AllMigrations()));
    if (missing.empty()) return CheckRelease(session);
    return absl::FailedPreconditionError(
        absl::StrCat("the database lacks migration ", missing.front().name,
                     "; run `oncepayd migrate`, or serve with --migrate"));
  });
}

absl::Status CheckRelease(Session& session) {
  absl::Status verdict;
  ABSL_RETURN_IF_ERROR(
      session.Run(postgres_sql::kLaterRelease,
                  Params().Set("version", std::string_view(ONCEPAY_VERSION)), [&](const Row& row) {
                    verdict = absl::FailedPreconditionError(
                        absl::StrCat("the database's schema needs Oncepay ", row.Text("version"),
                                     " or later, and this is " ONCEPAY_VERSION));
                  }));
  return verdict;
}

}  // namespace oncepay
