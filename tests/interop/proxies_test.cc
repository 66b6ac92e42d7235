#include <future>

#include "interop/peers.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

class Proxies : public DebianTest {
 protected:
  // Returns its port.
  int StartPgBouncer(const Postgres& postgres) {
    const int port = FreePort();
    const std::string config = WriteFile(
        ScratchPath("pgbouncer.ini"),
        absl::StrCat("[databases]\npostgres = host=127.0.0.1 user=oncepay port=", postgres.port(),
                     "\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ", port,
                     "\nignore_startup_parameters = options\nunix_socket_dir =\nauth_type = "
                     "any\npool_mode = "
                     "transaction\ndefault_pool_size = 3\nserver_login_retry = 1\n"));
    poolers_.emplace_back(Strings{Debian("pgbouncer"), config}, Strings{}, /*unprivileged=*/true);
    Await("PgBouncer", [&] { return IsListening(port); });
    return port;
  }

  std::deque<Background> poolers_;
};

TEST_F(Proxies, HaproxyDuplicatesCallsThroughARestartAndNothingIsPaidTwice) {
  Start({"--drain-delay=2s"});
  Start();
  TcpProxy link(servers_[0].port());
  const int port = FreePort();
  const Background haproxy(
      {Debian("haproxy"), "-db", "-f", ONCEPAY_SOURCE_DIR "/packaging/haproxy.cfg"},
      {absl::StrCat("ONCEPAY_FRONT=127.0.0.1:", port),
       absl::StrCat("ONCEPAY_REPLICA_A=127.0.0.1:", link.port()),
       "ONCEPAY_REPLICA_B=" + servers_[1].address(),
       absl::StrCat("ONCEPAY_ADMIN_PORT_A=", servers_[0].admin_port()),
       absl::StrCat("ONCEPAY_ADMIN_PORT_B=", servers_[1].admin_port()), "ONCEPAY_TIMEOUT=1s"});
  Await("haproxy", [&] { return IsListening(port); });
  const Api api(absl::StrCat("127.0.0.1:", port));

  const auto created = [&] {
    return servers_[0].Metric(R"(oncepay_mutations_total{outcome="created"})");
  };
  std::atomic<int> sent = 0;
  Await("haproxy to connect", [&] { return api.Create(Key(sent++)).ok() && created() > 0; });
  EXPECT_THAT(RunProgram({"grpcurl", "-plaintext", "-max-time=30", absl::StrCat("127.0.0.1:", port),
                          "list"})
                  .out,
              HasSubstr("payments.v1.PaymentService"));
  // With no call in flight, so that answers are lost whole: no proxy can retry half of one.
  link.HoldAnswers(true);
  std::atomic<int> replays = 0;
  std::atomic<bool> done = false;
  auto callers = std::async([&] {
    return AtOnce(8, [&](int) {
      Tally errors;
      while (!done && sent < 200'000) {
        const auto answer = api.Create(Key(sent++), "amount: 1 payment_method: 'pm_sandbox_ok'");
        if (!answer.ok()) ++errors[answer.outcome() + ": " + answer.status.error_message()];
        if (answer.outcome() == "REPLAY") ++replays;
      }
      return errors;
    });
  });
  const auto await_traffic = [&] { Await("traffic", [&] { return created() > 50; }); };
  // Each key is sent once, so a replay can only be haproxy's duplicate of a call that took effect.
  Await("a duplicate", [&] { return replays > 0; });
  servers_[0].Kill();
  link.Cut();
  link.HoldAnswers(false);
  servers_[0].Start();
  await_traffic();
  EXPECT_EQ(servers_[0].Terminate(), 0);
  servers_[0].Start();
  await_traffic();
  done = true;
  EXPECT_THAT(callers.get(), ::testing::Each(IsEmpty()));
  EXPECT_EQ(sql_.Count("payments"), sent);

  for (Server& server : servers_) server.Kill();
  Await("haproxy to give up",
        [&] { return api.Create("K").status.error_message() == "No replica"; });
  EXPECT_EQ(TallyOf(AtOnce(64, [&](int) { return api.Create("K"); })),
            (Tally{{"UNAVAILABLE", 64}}));
}

TEST_F(Proxies, EverythingWorksThroughPgBouncerInTransactionMode) {
  const Postgres postgres;
  const std::string url = Postgres::UrlFor({StartPgBouncer(postgres)});
  const Server first(url, {"--sweep-interval=10ms"});
  const Server second(url);
  const std::vector<Api> replicas = {Api(first.address()), Api(second.address())};
  const Api& api = replicas[0];

  EXPECT_EQ(TallyOf(AtOnce(64, [&](int i) { return replicas[i % 2].Create("K"); })),
            (Tally{{"OK", 1}, {"REPLAY", 63}}));
  const std::string id = api.Authorize("pm_sandbox_ok").id();
  EXPECT_EQ(Summary(*api.Wait(api.Capture("K", id, 700)->payment().id())), "SUCCEEDED 700");
  EXPECT_EQ(api.AwaitRefund(api.Refund("K", id)->refund().id()).amount(), 700);
  EXPECT_EQ(replicas[1].WatchFrom(6)->Next().value().type(), "refund.succeeded");
  EXPECT_THAT(api.List()->payments(), SizeIs(2));
  EXPECT_EQ(RunProgram({"oncepayd", "keys", "create", "--user=u", "--database-url", url}).exit_code,
            0);

  // The short lock time-out holds here too, and no setting leaks to the pool's other clients.
  Sql sql(postgres.url());
  sql.Run("BEGIN; SELECT 1 FROM idempotency_keys FOR UPDATE");
  EXPECT_EQ(TallyOf(AtOnce(16, [&](int i) { return api.Create(i == 0 ? "K" : Key(i)); })),
            (Tally{{"OK", 15}, {"UNAVAILABLE DATABASE_BUSY", 1}}));
  sql.Run("COMMIT; UPDATE idempotency_keys SET expires_at = now()");
  EXPECT_EQ(RunProgram({"psql", "-Atc", "SHOW lock_timeout", url}).out, "0\n");
  Await("the sweep", [&] { return sql.Count("idempotency_keys") == 0; });
}

TEST_F(Proxies, TheSchemaFlagWorksThroughAPoolerAndIgnoredOptionsAreRefused) {
  const Postgres postgres;
  Sql sql(postgres.url());
  sql.Run(R"(CREATE SCHEMA shop; CREATE SCHEMA "Other ""Shop""")");
  const std::string url = Postgres::UrlFor({StartPgBouncer(postgres)});
  const auto migrate = [&](const Strings& flags) {
    return RunProgram(Strings{"oncepayd", "migrate"} + flags).err;
  };
  EXPECT_THAT(migrate({"--database-url", url + " options=-csearch_path=shop"}),
              AllOf(HasSubstr("has not reached PostgreSQL"), HasSubstr("--database-schema")));
  EXPECT_THAT(migrate({"--database-url", url, "--database-schema=shops"}),
              HasSubstr("shops, which does not exist"));

  const Server shop(url, {"--database-schema=shop"});
  EXPECT_THAT(migrate({"--database-url", url + " options=-csearch_path=public"}),
              HasSubstr("tables are in shop, and any other schema would begin empty"));
  const Server other(url, {R"(--database-schema=Other "Shop")"});
  for (const Server* server : {&shop, &other}) {
    EXPECT_EQ(Api(server->address()).Create("K").outcome(), "OK");
    EXPECT_EQ(Summary(Api(server->address()).Pay("pm_sandbox_ok")), "SUCCEEDED 1000");
  }
  EXPECT_EQ(sql.Count("shop.payments"), 2);
  EXPECT_EQ(sql.Count("pg_tables WHERE schemaname = 'public'"), 0);
}

TEST_F(Proxies, AMigrationThatARolesTimeOutCutsShortKeepsItsIndexes) {
  const Postgres postgres;
  Sql sql(postgres.url());
  sql.Run(ReadFile(ONCEPAY_SOURCE_DIR "/tests/releases/0.2.0/dump.sql"));
  // This stops a first run at its indexes, after it has altered their tables.
  sql.Run("CREATE TABLE captures_by_time ()");
  ASSERT_THAT(RunProgram({"oncepayd", "migrate", "--database-url", postgres.url()}).err,
              HasSubstr("is not an index"));
  sql.Run("DROP TABLE captures_by_time");
  Sql writer(postgres.url());
  // An index waits for the writers of its table, so those before it get through.
  writer.Run("BEGIN; LOCK settlements IN ROW EXCLUSIVE MODE");
  sql.Run("ALTER ROLE oncepay SET statement_timeout = '2s'");
  const Strings migrate = {"oncepayd", "migrate", "--database-url",
                           Postgres::UrlFor({StartPgBouncer(postgres)})};
  EXPECT_THAT(RunProgram(migrate).err,
              AllOf(HasSubstr("statement timeout"), HasSubstr("the URL of PostgreSQL itself")));
  const char* finished = "SELECT 'captures_by_time'::regclass::oid";
  const std::string index = sql.Value(finished);
  writer.Run("COMMIT");
  EXPECT_EQ(RunProgram(migrate).exit_code, 0);
  EXPECT_EQ(sql.Value(finished), index);
  EXPECT_EQ(sql.Count("pg_index WHERE NOT indisvalid"), 0);
}

TEST_F(Proxies, APromotionIsFoundBehindPoolersThatStillReportAStandby) {
  Postgres primary;
  const auto standby = primary.AddSynchronousStandby();
  // The standby's comes first, so that it has been asked before the promotion.
  const Server server(Postgres::UrlFor({StartPgBouncer(*standby), StartPgBouncer(primary)}));
  const Api api(server.address());
  ASSERT_EQ(api.Create("before").outcome(), "OK");
  primary.Crash();
  standby->Promote();
  Await("the failover", [&] { return api.Create("after").ok(); });
  EXPECT_EQ(api.Create("before").outcome(), "REPLAY");
  EXPECT_EQ(Sql(standby->url()).Count("payments"), 2);
}

TEST_F(Proxies, ASwitchoverIsFoundBehindAPoolerThatStillReportsAPrimary) {
  Postgres primary;
  const auto standby = primary.AddSynchronousStandby();
  const Server server(Postgres::UrlFor({StartPgBouncer(primary), StartPgBouncer(*standby)}));
  const Api api(server.address());
  ASSERT_EQ(api.Create("before").outcome(), "OK");
  const std::string data = Sql(primary.url()).Value("SHOW data_directory");
  primary.Stop();
  WriteFile(data + "/standby.signal", "");
  primary.Start();
  standby->Promote();
  Await("the switchover", [&] { return api.Create("after").ok(); });
  EXPECT_EQ(api.Create("before").outcome(), "REPLAY");
  EXPECT_EQ(Sql(standby->url()).Count("payments"), 2);
}

}  // namespace
}  // namespace oncepay::test
