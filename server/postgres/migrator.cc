#include "postgres/migrator.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "postgres/migrations.h"
#include "postgres/postgres_sql.h"

namespace oncepay {
namespace {

struct Migration {
  std::string_view name;
  std::string_view text;
};

absl::StatusOr<std::vector<Migration>> MissingMigrations(Session& session) {
  std::string encoding;
  bool migrated = false;
  ABSL_RETURN_IF_ERROR(session.Run(postgres_sql::kDescribeDatabase, {}, [&](const Row& row) {
    encoding = row.Text("encoding");
    migrated = row.Bool("migrated");
  }));
  if (encoding != "UTF8") {
    return absl::FailedPreconditionError(
        absl::StrCat("the database's encoding is ", encoding, "; create it with ENCODING 'UTF8'"));
  }
  absl::flat_hash_map<std::string, std::string> checksums;
  if (migrated) {
    ABSL_RETURN_IF_ERROR(session.Run(postgres_sql::kListMigrations, {}, [&](const Row& row) {
      checksums[row.Text("name")] = row.Bytea("checksum");
    }));
  }
  std::vector<Migration> missing;
  for (const auto& [name, text] : migrations::kFiles) {
    const auto checksum = checksums.find(name);
    if (checksum == checksums.end()) {
      missing.push_back({name, text});
    } else if (checksum->second != Sha256(text)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "migration ", name, " has another checksum in the database than in this build"));
    }
  }
  return missing;
}

}  // namespace

absl::StatusOr<int> Migrate(Pool& pool) {
  // Finds out within seconds, rather than minutes, that the database is away.
  ABSL_ASSIGN_OR_RETURN(std::vector<Migration> missing, pool.Use(MissingMigrations));
  if (missing.empty()) return 0;
  ABSL_RETURN_IF_ERROR(pool.Use(absl::Now() + absl::Minutes(10), [&](Session& session) {
    return session.Transact([&]() -> absl::Status {
      ABSL_RETURN_IF_ERROR(session.RunScript(postgres_sql::kBeginMigrating));
      ABSL_ASSIGN_OR_RETURN(missing, MissingMigrations(session));
      for (const auto& [name, text] : missing) {
        ABSL_RETURN_IF_ERROR(session.RunScript(text));
        ABSL_RETURN_IF_ERROR(
            session.Run(postgres_sql::kRecordMigration,
                        Params().Set("name", name).Set("checksum", Bytes{Sha256(text)})));
      }
      return absl::OkStatus();
    });
  }));
  return static_cast<int>(missing.size());
}

absl::Status Distribute(Pool& pool) {
  return pool.Use(absl::Now() + absl::Hours(24), [](Session& session) {
    return session.Transact([&] {
      return session.IsCitus()
                 ? session.RunScript(postgres_sql::kDistribute)
                 : absl::FailedPreconditionError(
                       "the database lacks Citus; run CREATE EXTENSION citus, and add the workers");
    });
  });
}

absl::Status CheckSchema(Pool& pool) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Migration> missing, pool.Use(MissingMigrations));
  if (missing.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the database lacks migration ", missing.front().name,
                   "; run `oncepayd migrate`, or serve with --migrate"));
}

}  // namespace oncepay
