// A DBA who changes settings, schemas and tables under a running service.

#include <future>

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

class Dba : public ::testing::Test {
 protected:
  Ran Oncepayd(const std::string& command, const std::string& more = "") const {
    return RunProgram({"oncepayd", command, "--database-url", postgres_.url() + more});
  }

  // Makes each new payment's description the setting that its transaction had.
  void Record(const std::string& setting) {
    sql_.Run(absl::StrCat(
        "CREATE FUNCTION note() RETURNS trigger AS $$BEGIN NEW.description = current_setting('",
        setting, "'); RETURN NEW; END$$ LANGUAGE plpgsql;",
        "CREATE TRIGGER note BEFORE INSERT ON payments FOR EACH ROW EXECUTE FUNCTION note()"));
  }

  Postgres postgres_;
  Sql sql_{postgres_.url()};
};

TEST_F(Dba, NothingIsConfirmedWithoutTheStandbyWhateverSynchronousCommitWas) {
  const auto standby = postgres_.AddSynchronousStandby();
  postgres_.Set("synchronous_commit", "local");
  const Server server(Postgres::UrlFor({postgres_.port(), standby->port()}));
  const Api api(server.address());
  ASSERT_EQ(api.Create("before").outcome(), "OK");
  postgres_.Set("synchronous_commit", "on");
  standby->Stop();
  EXPECT_THAT(api.Create("K").outcome(), StartsWith("UNAVAILABLE"));

  postgres_.Crash();
  standby->Start();
  standby->Promote();
  Await("the failover", [&] { return api.Create("K").ok(); });
  EXPECT_EQ(api.Create("before").outcome(), "REPLAY");
  EXPECT_EQ(Sql(standby->url()).Count("payments"), 2);
}

TEST_F(Dba, SynchronousCommitFollowsTheDatabaseUpwardsButNeverBelowOn) {
  postgres_.Set("synchronous_commit", "off");
  const Server server(postgres_.url());
  const Api api(server.address());
  Record("synchronous_commit");
  int calls = 0;
  const auto in_force = [&] {
    return api.Get(api.Create(Key(++calls))->payment().id())->description();
  };
  EXPECT_EQ(in_force(), "on");
  for (const char* weaker : {"local", "remote_write"}) {
    postgres_.Set("synchronous_commit", "remote_apply");
    Await("the stronger setting", [&] { return in_force() == "remote_apply"; });
    postgres_.Set("synchronous_commit", weaker);
    Await("the floor", [&] { return in_force() == "on"; });
  }
  EXPECT_EQ(sql_.Count("payments WHERE description NOT IN ('on', 'remote_apply')"), 0);
}

TEST_F(Dba, OddDefaultsChangeNoAnswer) {
  sql_.Run(
      R"(ALTER ROLE oncepay SET DateStyle = 'German'; ALTER ROLE oncepay SET TimeZone = 'Asia/Kathmandu';
              ALTER ROLE oncepay SET bytea_output = 'escape'; ALTER ROLE oncepay SET client_encoding = 'LATIN1';
              ALTER ROLE oncepay SET default_transaction_isolation = 'serializable';
              ALTER ROLE oncepay SET standard_conforming_strings = off;
              ALTER ROLE oncepay SET IntervalStyle = 'iso_8601'; ALTER ROLE oncepay SET array_nulls = off)");
  const Server server(postgres_.url());
  const Api api(server.address());
  const char* request = R"(amount: 5 description: '緑茶 \\')";
  const auto answers = AtOnce(8, [&](int) { return api.Create("K", request); });
  EXPECT_EQ(TallyOf(answers), (Tally{{"OK", 1}, {"REPLAY", 7}}));
  EXPECT_THAT(*api.Get(answers[0]->payment().id()), Equals(api.Create("K", request)->payment()));
  EXPECT_EQ(Summary(api.Pay("pm_sandbox_ok")), "SUCCEEDED 1000");
}

TEST_F(Dba, WhatVoidsThePromiseIsWarnedOfAtStartAndWhenItChanges) {
  Server server(postgres_.url());
  EXPECT_THAT(server.program().output(), Not(HasSubstr("warning")));
  postgres_.Set("fsync", "off");
  server.program().AwaitOutput(R"("setting":"fsync")");
  sql_.Run("ALTER TABLE idempotency_keys SET UNLOGGED");
  server.program().AwaitOutput(R"("setting":"idempotency_keys","value":"UNLOGGED")");
  EXPECT_THAT(Server(postgres_.url()).program().output(), HasSubstr(R"("setting":"fsync")"));
}

TEST_F(Dba, AChangedColumnTypeCostsAtMostARetry) {
  const Server server(postgres_.url());
  const Api api(server.address());
  const std::string id = api.Create("K")->payment().id();
  ASSERT_TRUE(api.Get(id).ok());
  sql_.Run("ALTER TABLE payments ALTER currency TYPE varchar(3)");
  Await("a read", [&] {
    const std::string outcome = api.Get(id).outcome();
    EXPECT_THAT(outcome, ::testing::AnyOf("OK", kDatabaseAway));
    return outcome == "OK";
  });
}

TEST_F(Dba, ASchemaNamedForTheRoleDoesNotHideTheData) {
  sql_.Run(ReadFile(ONCEPAY_SOURCE_DIR "/tests/releases/0.1.0/dump.sql"));
  sql_.Run("CREATE SCHEMA oncepay");
  const Server server(postgres_.url());
  EXPECT_EQ(Api(server.address()).As("dev").Order("order").outcome(), "REPLAY");
  EXPECT_EQ(sql_.Count("pg_tables WHERE schemaname = 'oncepay'"), 0);

  // Nor do tables of the same names that appear there later.
  sql_.Run("CREATE TABLE oncepay.idempotency_keys (LIKE public.idempotency_keys INCLUDING ALL)");
  sql_.Run(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'oncepay'");
  Await("a new session", [&] { return Api(server.address()).As("dev").Order("order").ok(); });
  EXPECT_EQ(sql_.Count("orders"), 1);
}

TEST_F(Dba, AnyDoubtAboutTheSchemaIsARefusal) {
  ASSERT_EQ(Oncepayd("migrate").exit_code, 0);
  sql_.Run(R"(ALTER SCHEMA public RENAME TO "Old Shop"; CREATE SCHEMA public)");
  EXPECT_THAT(Oncepayd("migrate").err, HasSubstr(R"(in the schema "Old Shop", which is not on)"));
  EXPECT_EQ(sql_.Count("pg_tables WHERE schemaname = 'public'"), 0);

  ASSERT_EQ(Oncepayd("migrate", " options=-csearch_path=public").exit_code, 0);
  sql_.Run(R"(ALTER ROLE oncepay SET search_path = public, "Old Shop")");
  EXPECT_THAT(Oncepayd("serve").err, HasSubstr("more than one schema"));
  sql_.Run(R"(ALTER ROLE oncepay SET search_path = "Old Shop")");
  const Server server(postgres_.url());
  ASSERT_TRUE(Api(server.address()).Create("K").ok());
  EXPECT_EQ(sql_.Count(R"("Old Shop".payments)"), 1);
}

TEST_F(Dba, AnotherToolsTablesAreNamedOrLeftAlone) {
  sql_.Run("CREATE TABLE schema_migrations (version text); CREATE TABLE orders ()");
  EXPECT_THAT(Oncepayd("migrate").err,
              HasSubstr("the schema public already has orders, schema_migrations"));
  sql_.Run("CREATE SCHEMA oncepay");
  EXPECT_EQ(Api(Server(postgres_.url()).address()).Order("K").outcome(), "OK");
  EXPECT_EQ(sql_.Count("public.schema_migrations") + sql_.Count("public.orders"), 0);
}

TEST_F(Dba, ReadsWatchesAndOperatorsWaitOutALock) {
  const std::string secret =
      (Oncepayd("migrate"),
       RunProgram({"oncepayd", "keys", "create", "--user=u", "--database-url", postgres_.url()})
           .out);
  const Server server(postgres_.url(), {"--auth=api-key"});
  const Api api =
      Api(server.address()).With("authorization", "Bearer " + secret.substr(0, secret.size() - 1));
  const std::string id = api.Create("K")->payment().id();
  const auto watch = api.WatchFrom(1);
  watch->AwaitStart();

  Sql holder(postgres_.url());
  holder.Run("BEGIN; LOCK payments, events, feed_heads, api_keys");
  auto calls = std::async([&] {
    return AtOnce(4, [&](int i) -> std::string {
      if (i == 0) return api.Get(id).outcome();
      if (i == 1) return api.Wait(id).outcome();
      if (i == 2) return api.Events().outcome();
      return RunProgram({"oncepayd", "keys", "list", "--database-url", postgres_.url()}).err + "OK";
    });
  });
  // Ten times a session's own lock time-out.
  std::set<std::string> tries;
  Await("the command to try again and again", [&] {
    tries.insert(
        sql_.Value("SELECT coalesce(max(query_start)::text, '') FROM pg_stat_activity "
                   "WHERE wait_event_type = 'Lock' AND query LIKE '%revoked%api_keys%'"));
    return tries.size() > 10 ||
           calls.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  holder.Run("COMMIT");
  EXPECT_THAT(calls.get(), ::testing::Each("OK"));
  ASSERT_TRUE(api.Create("next").ok());
  EXPECT_EQ(watch->Next().value().sequence(), 2);
}

}  // namespace
}  // namespace oncepay::test
