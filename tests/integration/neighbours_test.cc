// One caller cannot fail or stall another. These assert on order and outcome; scripts/bench times
// them.

#include <future>

#include "absl/strings/str_split.h"
#include "base/limits.h"
#include "integration/fixture.h"
#include "support/floods.h"
#include "support/load.h"
#include "support/stripe_fake.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

constexpr const char* kCharge = "amount: 100 payment_method: 'pm_card_visa'";

class Neighbours : public ServerTest {
 protected:
  static void Import(const Api& api, int count) {
    // Its keys lie beyond those of the single calls.
    ASSERT_TRUE(api.Batch(Items(count, kCharge, /*first=*/1'000'000)).ok());
  }
  int Succeeded(const std::string& more = "") {
    return sql_.Count("payments WHERE status = 'SUCCEEDED' " + more);
  }
  void ExpectSmall() const {
    if (kMemoryIsMeasurable) {
      EXPECT_LT(servers_[0].PeakMemoryBytes(), 256'000'000);
    }
  }
  int LogLines() {
    return static_cast<int>(std::ranges::count(servers_[0].program().output(), '\n'));
  }

  StripeFake stripe_;
};

TEST_F(Neighbours, ACheckoutGoesAheadOfAnImportEvenItsOwnUsers) {
  const Api api = Start(stripe_.Flags() + Strings{"--processor-rate=40"});
  Import(api, 1000);
  Await("the import to begin", [&] { return Succeeded() > 0; });
  for (const char* user : {"alice", "bob"})
    EXPECT_EQ(Summary(api.As(user).Pay("pm_card_visa")), "SUCCEEDED 1000");
  EXPECT_LT(Succeeded(), 500);
  // What had begun was finished first.
  EXPECT_LT(sql_.Count(kOwed + " AND tries > 0"), 64);
}

TEST_F(Neighbours, ACheckoutGoesAheadOfTheReadsThatPayersWaitFor) {
  const Api first = Start(stripe_.Flags() + Strings{"--processor-rate=1000"});
  ASSERT_TRUE(first
                  .Batch(Items(500,
                               "amount: 100 payment_method: 'pm_card_authenticationRequired' "
                               "return_url: 'https://shop.example'"))
                  .ok());
  Await("all to wait", [&] { return sql_.Count(kPolls) == 500; });
  servers_[0].Kill();
  sql_.Run("UPDATE jobs SET due_at = now(), priority = 0 WHERE kind = 'poll'");

  const Api api = Start(stripe_.Flags() + Strings{"--processor-rate=20"});
  Await("the reads to begin", [&] { return !stripe_.requests("get").empty(); });
  EXPECT_EQ(Summary(api.As("bob").Pay("pm_card_visa")), "SUCCEEDED 1000");
  EXPECT_LT(stripe_.requests("get").size(), 250);
}

TEST_F(Neighbours, UsersTakeTurnsAtTheProcessor) {
  const Api api = Start(stripe_.Flags() + Strings{"--processor-rate=100"});
  Import(api, 1000);
  Import(api.As("bob"), 10);
  Await("the small import", [&] { return Succeeded("AND user_id = 'bob'") == 10; });
  EXPECT_LT(Succeeded(), 500);
}

TEST_F(Neighbours, UsersTakeTurnsWhenPlacesComeFreeOneAtATime) {
  stripe_.SetLatency(absl::Milliseconds(400));
  const Api api = Start(stripe_.Flags() + Strings{"--processor-rate=1000"});
  Import(api, 1000);
  Await("a steady state", [&] { return Succeeded() > 100; });
  Import(api.As("bob"), 10);
  Await("the small import", [&] { return Succeeded("AND user_id = 'bob'") == 10; });
  EXPECT_LT(Succeeded(), 600);
}

TEST_F(Neighbours, ReplicasShareTheProcessorsRateAndSlowDownTogether) {
  const Api api = Start(stripe_.Flags() + Strings{"--processor-rate=100"});
  Start(stripe_.Flags() + Strings{"--processor-rate=100"});
  const auto rate = [&](int replica) { return servers_[replica].Metric("oncepay_processor_rate"); };
  Await("each to take half", [&] { return rate(0) == 50 && rate(1) == 50; });
  // Only one of them meets this.
  stripe_.Inject("create", StripeFake::Fault::kRateLimit);
  EXPECT_EQ(Summary(api.Pay("pm_card_visa")), "SUCCEEDED 1000");
  Await("both to slow down", [&] { return rate(0) < 40 && rate(1) < 40; });

  stripe_.SetRateLimit(25);
  Import(api, 100);
  Await("the import", [&] { return Succeeded() == 101; });
  EXPECT_LT(stripe_.traffic().refused, stripe_.traffic().accepted / 2);
  servers_[1].Kill();
  Await("the other's share and the full rate to come back", [&] { return rate(0) > 50; });
}

TEST_F(Neighbours, StuckCountsLeaveRoomForOtherReads) {
  if (sql_.HasRealCitus()) GTEST_SKIP() << "needs a view";
  const Api api = Start();
  const std::string id = api.As("bob").Create("K")->payment().id();
  // Any read of alice's payments now waits for a lock.
  ASSERT_TRUE(api.Create("K").ok());
  sql_.Run(R"(ALTER TABLE payments RENAME TO stored;
              CREATE FUNCTION slow(owner text) RETURNS boolean LANGUAGE plpgsql STABLE COST 10000 AS $$BEGIN
                IF owner = 'alice' THEN PERFORM FROM orders; END IF; RETURN true; END$$;
              CREATE VIEW payments AS SELECT * FROM stored WHERE slow(user_id))");
  Sql holder = Holding("LOCK orders");
  auto stuck = std::async([&] {
    return AtOnce(
        16, [&](int i) { return Ending(api.List(i % 2 == 0 ? "include_total_size: true" : "")); });
  });
  Await("alice's reads", [&] {
    return sql_.Count("pg_locks WHERE relation = 'orders'::regclass AND NOT granted") >= 4;
  });
  EXPECT_EQ(api.As("bob").Get(id).outcome(), "OK");
  EXPECT_EQ(api.As("bob").List("include_total_size: true")->total_size(), 1);
  holder.Run("COMMIT");
  EXPECT_EQ(TallyOf(stuck.get()), (Tally{{"OK", 16}}));
}

TEST_F(Neighbours, IdleConnectionsAreClosedBeforeACallersOwn) {
  const Api api = Start();
  const auto watch = api.WatchFrom(0);
  watch->AwaitStart();
  const IdleConnections idle(servers_[0].port(), 3000);
  EXPECT_EQ(Api(servers_[0].address()).Create("K").outcome(), "OK");
  EXPECT_EQ(watch->Next().value().sequence(), 1);
  EXPECT_GT(servers_[0].Metric(R"(oncepay_evictions_total{what="unauthenticated_connection"})"),
            1900);
  EXPECT_LE(servers_[0].Metric("oncepay_connections"), 1024);
  servers_[0].program().AwaitOutput("too many connections");
  EXPECT_LT(LogLines(), 500);
  ExpectSmall();
}

TEST_F(Neighbours, AClosedConnectionIsForgotten) {
  Start({"--max-connection-age=1s"});
  const auto await_open = [&](int count) {
    Await("the count", [&] { return servers_[0].Metric("oncepay_connections") == count; });
  };
  {
    const IdleConnections closed_by_the_caller(servers_[0].port(), 5);
    await_open(5);
  }
  await_open(0);
  const Api closed_by_the_server(servers_[0].address());
  ASSERT_TRUE(closed_by_the_server.List().ok());
  await_open(1);
  await_open(0);
}

TEST_F(Neighbours, CallsThatNeverSendTheirRequestAreEnded) {
  const Api api = Start();
  for (const char* method :
       {"/payments.v1.PaymentService/CreatePayment", "/payments.v1.EventService/WatchEvents"}) {
    // Calls that outrun a starved server fill gRPC's buffers, and then it refuses everybody.
    StalledCalls stalled(servers_[0].address(), method, 10'000, limits::kArrivingCalls + 1000);
    // Counted here, since gRPC ends some by itself when they come faster than it hands them on.
    stalled.AwaitEnded(10'000 - limits::kArrivingCalls);
    EXPECT_EQ(stalled.CountEndedWith(grpc::DEADLINE_EXCEEDED), 0);
    EXPECT_EQ(TallyOf(AtOnce(32, [&](int i) { return api.As(method).Create(Key(i)); })),
              (Tally{{"OK", 32}}));
  }
  EXPECT_GT(servers_[0].Metric(R"(oncepay_evictions_total{what="stalled_call"})"), 0);
  ExpectSmall();
}

TEST_F(Neighbours, ReflectionTakesABoundedNumberOfThreads) {
  const Api api = Start();
  const auto before = servers_[0].Threads();
  const StalledCalls streams(servers_[0].address(),
                             "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", 300);
  Await("threads to be taken", [&] { return servers_[0].Threads() > before + 20; });
  EXPECT_EQ(api.Create("K").outcome(), "OK");
  EXPECT_LT(servers_[0].Threads(), before + 64);
}

TEST_F(Neighbours, BadKeysNeitherShutOutAGoodOneNorFloodTheLog) {
  const Api anonymous = Start({"--auth=api-key"});
  const std::string secret = Oncepayd({"keys", "create", "--user=u"}).out.substr(0, 52);
  const Api api = anonymous.With("authorization", "Bearer " + secret);
  ASSERT_TRUE(api.List().ok());
  Load load{.address = servers_[0].address(), .in_flight = 6000, .duration = absl::Seconds(3)};
  for (int i = 0; i < 1000; ++i)
    load.users.push_back(
        {{"authorization", absl::StrCat("Bearer opk_", std::string(44, '0'), 1000 + i)}});
  auto flood = std::async([&] { return Generate(load, Strings(3, load.address)); });
  Tally outcomes;
  for (int i = 0; flood.wait_for(std::chrono::seconds(0)) != std::future_status::ready; ++i)
    ++outcomes[api.Create(Key(i)).outcome()];
  EXPECT_THAT(outcomes, ElementsAre(::testing::Key("OK")));
  EXPECT_GT(flood.get().errors["UNAUTHENTICATED CREDENTIAL_INVALID"], 1000);
  EXPECT_LT(LogLines(), 500);
  EXPECT_THAT(servers_[0].program().output(), HasSubstr("similar_lines_left_out"));
}

TEST(Standby, CallsOfOneUserOnAllReplicasWaitForItTogetherRatherThanInTurn) {
  Postgres primary;
  TcpProxy link(primary.port());
  const auto standby = primary.AddSynchronousStandby(FreePort(), link.port());
  const std::array<Server, 2> servers = {Server(primary.url()), Server(primary.url())};
  for (const Server& server : servers) ASSERT_TRUE(Api(server.address()).Create("first").ok());
  Sql sql(primary.url());
  link.Stall(true);
  std::vector<std::future<std::string>> calls;
  for (int i = 0; i < 6; ++i) {
    calls.push_back(
        std::async([&, i] { return Api(servers.at(i % 2).address()).Create(Key(i)).outcome(); }));
    Await("one more commit", [&] {
      return sql.Count(
                 "pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE 'WITH -- A key "
                 "first sent%'") == i + 1;
    });
  }
  link.Stall(false);
  for (auto& call : calls) EXPECT_EQ(call.get(), "OK");
  EXPECT_EQ(Api(servers[0].address()).Events()->last_sequence(), 7);
}

}  // namespace
}  // namespace oncepay::test
