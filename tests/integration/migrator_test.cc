// Migrations of every kind, beside a server that is serving.

#include "postgres/migrator.h"

#include <future>

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

class Migrator : public ServerTest {
 protected:
  absl::StatusOr<int> Apply(const std::vector<Migration>& migrations) const {
    return Migrate(Must(FindDatabase(schema_.url())), migrations);
  }

  const Api api_ = Start();
};

TEST_F(Migrator, EachMigrationCommitsOrFailsByItself) {
  const Migration good = {"9001_good", "CREATE TABLE one ()"};
  EXPECT_THAT(Apply({good, {"9002_bad", "CREATE TABLE two (); SELECT 1 / 0"}}).status().message(),
              StartsWith("migration 9002_bad: "));
  EXPECT_EQ(sql_.Value("SELECT concat(to_regclass('one'), '|', to_regclass('two'))"), "one|");
  EXPECT_EQ(Must(Apply({good, {"9002_bad", "CREATE TABLE two ()"}})), 1);
}

TEST_F(Migrator, CallsGoOnWhileAMigrationWaitsForItsLock) {
  Sql report = Holding("LOCK payments IN ACCESS SHARE MODE");
  auto migrated =
      std::async([&] { return Apply({{"9001", "ALTER TABLE payments ADD note text"}}); });
  for (int i = 0; i < 3; ++i) {
    Await("the migration to queue", [&] {
      return sql_.Count("pg_locks WHERE relation = 'payments'::regclass AND NOT granted") > 0;
    });
    EXPECT_EQ(api_.Create(Key(i)).outcome(), "OK");
  }
  report.Run("COMMIT");
  EXPECT_EQ(Must(migrated.get()), 1);
  EXPECT_EQ(sql_.Count("payments WHERE note IS NULL"), 3);
}

TEST_F(Migrator, AnIndexIsBuiltOnceBesideWritersAndRebuiltAfterAnInterruption) {
  const Migration index = {"9001",
                           "-- concurrently\n"
                           "DROP INDEX CONCURRENTLY IF EXISTS @schema.by_amount;\n"
                           "CREATE INDEX CONCURRENTLY by_amount ON @schema.payments (amount);\n"};
  const std::string building =
      "pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE "
      "'CREATE INDEX CONCURRENTLY by_amount%'";
  Sql writer = Holding("LOCK payments IN ROW EXCLUSIVE MODE");
  auto interrupted = std::async([&] { return Apply({index}); });
  Await("the build", [&] { return sql_.Count(building) > 0; });
  EXPECT_EQ(api_.Create("K").outcome(), "OK");
  sql_.Run("SELECT pg_terminate_backend(pid) FROM " + building);
  EXPECT_FALSE(interrupted.get().ok());
  writer.Run("COMMIT");

  const auto counts = AtOnce(3, [&](int) { return Apply({index}).value_or(-1); });
  EXPECT_THAT(counts, ::testing::UnorderedElementsAre(0, 0, 1));
  EXPECT_EQ(sql_.Count("pg_index WHERE indexrelid = 'by_amount'::regclass AND indisvalid"), 1);
}

TEST_F(Migrator, ABackfillGoesOnWhereItStoppedAndTouchesEachRowOnce) {
  sql_.Run(
      "CREATE TABLE items AS SELECT n::text AS id, 0 AS visits FROM generate_series(100, 199) n;"
      "ALTER TABLE items ADD CONSTRAINT trap CHECK (id <> '155' OR visits = 0)");
  const Migration backfill = {"9001", R"(-- backfill
      WITH done AS (
        UPDATE items SET visits = visits + 1
        WHERE id IN (SELECT id FROM items WHERE id > @cursor ORDER BY id LIMIT 10) RETURNING id)
      SELECT id AS cursor FROM done ORDER BY id DESC LIMIT 1)"};
  EXPECT_FALSE(Apply({backfill}).ok());
  EXPECT_EQ(sql_.Count("items WHERE visits = 1"), 50);
  sql_.Run("ALTER TABLE items DROP CONSTRAINT trap");
  EXPECT_EQ(Must(Apply({backfill})), 1);
  EXPECT_EQ(Must(Apply({backfill})), 0);
  EXPECT_EQ(sql_.Count("items WHERE visits = 1"), 100);
}

// Citus cannot change a distributed table from a longer script.
TEST_F(Migrator, EachStatementIsSentAloneWithItsBodyWhole) {
  const std::string first = "CREATE TABLE sent AS SELECT current_query() AS query;\n";
  const std::string second =
      "DO $$ BEGIN\nPERFORM 1;\nINSERT INTO sent VALUES (current_query());\nEND $$;\n";
  ASSERT_EQ(Must(Apply({{"9001", first + second}})), 1);
  EXPECT_EQ(sql_.Value("SELECT string_agg(query, '|' ORDER BY query) FROM sent"),
            first + "|" + second);
}

TEST_F(Migrator, ANewTableGetsTheGrantsOfTheOldAndIsDistributedWithThem) {
  sql_.Run("GRANT SELECT, INSERT ON idempotency_keys TO pg_monitor; CREATE TABLE foreign_table ()");
  ASSERT_EQ(Must(Apply({{"9001", R"(CREATE TABLE notes (user_id text COLLATE "C" PRIMARY KEY);
                                    COMMENT ON TABLE notes IS 'Oncepay: by user')"}})),
            1);
  EXPECT_EQ(sql_.Value("SELECT concat(has_table_privilege('pg_monitor', 'notes', 'INSERT'), "
                       "has_table_privilege('pg_monitor', 'notes', 'DELETE'), "
                       "has_table_privilege('pg_monitor', 'foreign_table', 'INSERT'))"),
            "tff");
  if (sql_.HasCitus()) {
    EXPECT_EQ(sql_.Value("SELECT count(*) || ' in ' || count(DISTINCT colocationid) FROM "
                         "pg_dist_partition WHERE logicalrelid::text IN ('notes', 'payments')"),
              "2 in 1");
  }
}

}  // namespace
}  // namespace oncepay::test
