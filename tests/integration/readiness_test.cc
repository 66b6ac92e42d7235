// A replica that can serve nothing says so, says why, and recovers by itself.

#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "integration/fixture.h"
#include "support/certificates.h"

namespace oncepay::test {
namespace {

void ExpectRecovery(const Server& server) {
  server.AwaitReady();
  Await("a call to succeed", [&] { return Api(server.address()).Create("after").ok(); });
}

TEST(Readiness, FollowsTheSynchronousStandbyWithoutPilingUpConnections) {
  Postgres postgres;
  const auto standby = postgres.AddSynchronousStandby();
  Server server(postgres.url());
  Await("the first reconciliation", [&] { return Sql(postgres.url()).Count(kRestingSyncs) == 1; });
  standby->Stop();
  server.AwaitUnready("synchronous standby");
  server.program().AwaitOutput("lock timeout");
  EXPECT_EQ(server.Metric("oncepay_database_up"), 0);
  EXPECT_EQ(Sql(postgres.url()).Count("pg_stat_activity WHERE wait_event = 'SyncRep'"), 1);
  standby->Start();
  ExpectRecovery(server);
}

TEST(Readiness, FollowsTheDataDisk) {
  if (RunProgram({"unshare", "-rm", "true"}).exit_code != 0)
    GTEST_SKIP() << "needs user namespaces";
  // The data lies on a small tmpfs in a mount namespace of its own, and the WAL outside it.
  const std::string data = ScratchPath("data");
  std::filesystem::create_directories(data);
  const int port = FreePort();
  Background postgres({"unshare", "-rm", "sh", "-ec", R"(
      mount -t tmpfs -o size=64m,mode=700 tmpfs "$1"
      as_nobody="unshare --user --map-user=65534 --map-group=65534"
      $as_nobody "$3" -D "$1" --waldir "$1.wal" -U oncepay -A trust -E UTF8 --locale=C --no-sync
      exec $as_nobody "$4" -D "$1" -p "$2" -k '' -h 127.0.0.1)",
                       "sh", data, absl::StrCat(port), Program("initdb"), Program("postgres")});
  const absl::Cleanup stop = [&] {
    postgres.process().Signal(SIGQUIT);
    postgres.process().Wait();
  };
  postgres.AwaitOutput("ready to accept connections");
  const Server server(Postgres::UrlFor({port}));
  const Api api(server.address());
  ASSERT_TRUE(api.Create("before").ok());

  const std::string ballast =
      absl::StrCat("/proc/", postgres.process().pid(), "/root", data, "/ballast");
  std::ofstream(ballast) << std::string(size_t{64} << 20, 'x');
  int calls = 0;
  Await("a write to fail", [&] { return api.Create(Key(++calls)).outcome() == kDatabaseAway; });
  server.AwaitUnready("disk is full");
  std::filesystem::remove(ballast);
  ExpectRecovery(server);
  EXPECT_EQ(api.Create("before").outcome(), "REPLAY");
}

TEST(Readiness, FollowsWhatIsDoneToTheTablesAndTheRole) {
  const Postgres postgres;
  Sql sql(postgres.url());
  ASSERT_EQ(RunProgram({"oncepayd", "migrate", "--database-url", postgres.url()}).exit_code, 0);
  sql.Run(
      "CREATE ROLE app LOGIN; GRANT ALL ON ALL TABLES IN SCHEMA public TO app;"
      "GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO app");
  const Server server(postgres.url() + " user=app");
  const std::vector<std::array<const char*, 3>> changes = {
      {"REVOKE INSERT ON payments FROM app", "payments lacks the privilege INSERT",
       "GRANT INSERT ON payments TO app"},
      {"ALTER TABLE payments RENAME TO old", "payments is gone",
       "ALTER TABLE old RENAME TO payments"},
      {"ALTER TABLE idempotency_keys ENABLE ROW LEVEL SECURITY", "row security",
       "ALTER TABLE idempotency_keys DISABLE ROW LEVEL SECURITY"},
      {"BEGIN; LOCK payments IN SHARE MODE", "stays locked", "COMMIT"},
      // The check's own connection survives this.
      {"ALTER ROLE app NOLOGIN; COMMIT; SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
       "WHERE "
       "usename = 'app' AND query !~ 'replicas|oldest_release|needed|UNLOGGED|WHERE "
       "false|has_citus'",
       "not permitted to log in", "ALTER ROLE app LOGIN"}};
  for (const auto& [change, cause, repair] : changes) {
    Await(cause, [&, done = false]() mutable {
      if (!std::exchange(done, true) || absl::StrContains(change, "NOLOGIN")) sql.Run(change);
      return absl::StrContains(server.Admin("/readyz").body, cause);
    });
    EXPECT_FALSE(Api(server.address()).Within(absl::Seconds(1)).Create("K").ok()) << change;
    sql.Run(repair);
    ExpectRecovery(server);
    sql.Run("DELETE FROM idempotency_keys");
  }
}

TEST(Readiness, FollowsTheApiKeysOnlyWhereTheyAreUsed) {
  const Schema schema;
  const Server with_keys(schema.url(), {"--auth=api-key"});
  Sql(schema.url()).Run("ALTER TABLE api_keys RENAME TO old");
  with_keys.AwaitUnready("api_keys is gone");
  EXPECT_EQ(Server(schema.url()).Admin("/readyz").status, 200);
}

TEST(Readiness, EndsWhenTheCertificateExpires) {
  const Schema schema;
  ASSERT_EQ(RunProgram({"oncepayd", "migrate", "--database-url", schema.url()}).exit_code, 0);
  const Certificate authority = NewAuthority();
  const Certificate served = Issue(authority, "IP:127.0.0.1");
  Server server(schema.url(), {"--tls-cert", served.cert, "--tls-key", served.key});
  const auto install = [&](const Certificate& next) {
    WriteFile(served.key, ReadFile(next.key));
    WriteFile(served.cert, ReadFile(next.cert));
  };
  install(Issue(authority, "IP:127.0.0.1",
                {"-not_after", absl::FormatTime("%Y%m%d%H%M%SZ", absl::Now() + absl::Seconds(6),
                                                absl::UTCTimeZone())}));
  server.AwaitUnready("certificate has expired");
  EXPECT_THROW(server.Start(), std::runtime_error);
  install(Issue(authority, "IP:127.0.0.1"));
  server.Start();
  server.AwaitReady();
}

}  // namespace
}  // namespace oncepay::test
