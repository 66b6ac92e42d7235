// A database that goes away, in each way that it can.

#include <future>

#include "absl/strings/escaping.h"
#include "integration/fixture.h"
#include "support/adyen_fake.h"
#include "support/stripe_fake.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

class Outage : public ::testing::Test {
 protected:
  // The caller's deadline is a minute, so an UNAVAILABLE is the server's own bound at work.
  static void ExpectAway(const Server& server) {
    const Api api(server.address());
    const auto endings = AtOnce(5, [&](int i) -> Ending {
      if (i == 0) return api.Order("during");
      return i == 1 ? Ending(api.Cancel("during", "pay_1"))
                    : Ending(api.Create(i == 2 ? "before" : "during"));
    });
    for (const Ending& ending : endings) {
      EXPECT_EQ(ending.outcome(), kDatabaseAway);
      EXPECT_TRUE(ending.HasRetryInfo());
      EXPECT_THAT(ending.headers, IsEmpty());
      EXPECT_THAT(ending.status.error_message() + ending.status.error_details(),
                  Not(::testing::ContainsRegex("127\\.0|INSERT|/tmp|idempotency_keys|port")));
    }
    server.AwaitUnready();
    EXPECT_THAT(
        RunProgram({"grpcurl", "-plaintext", server.address(), "grpc.health.v1.Health/Check"}).out,
        HasSubstr("NOT_SERVING"));
    EXPECT_THAT(RunProgram({"grpcurl", "-plaintext", "-d", R"({"service": "liveness"})",
                            server.address(), "grpc.health.v1.Health/Check"})
                    .out,
                HasSubstr("\"SERVING"));
    EXPECT_EQ(server.Admin("/livez").status, 200);
  }

  void Survives(const std::string& url, const std::function<void()>& fail,
                const std::function<void()>& recover) {
    const Server server(url);
    const Api api(server.address());
    ASSERT_EQ(api.Create("before").outcome(), "OK");
    fail();
    ExpectAway(server);
    recover();
    server.AwaitReady();
    Await("a call to succeed", [&] { return api.Create("during").ok(); });
    EXPECT_EQ(api.Create("before").outcome(), "REPLAY");
    EXPECT_EQ(Sql(postgres_.url()).Count("payments"), 2);
  }

  Postgres postgres_;
};

TEST_F(Outage, ARestart) {
  Survives(postgres_.url(), [&] { postgres_.Stop(); }, [&] { postgres_.Start(); });
}

TEST_F(Outage, ACrash) {
  Survives(postgres_.url(), [&] { postgres_.Crash(); }, [&] { postgres_.Start(); });
}

TEST_F(Outage, ReadOnly) {
  Survives(
      postgres_.url(), [&] { postgres_.Set("default_transaction_read_only", "on"); },
      [&] { postgres_.Set("default_transaction_read_only", "off"); });
}

TEST_F(Outage, ASilentNetwork) {
  TcpProxy proxy(postgres_.port());
  Survives(
      Postgres::UrlFor({proxy.port()}), [&] { proxy.Stall(true); }, [&] { proxy.Stall(false); });
}

TEST_F(Outage, TheProcessorIsNotCalledWhileTheDatabaseIsReadOnly) {
  StripeFake stripe;
  const Server server(postgres_.url(), stripe.Flags());
  const Api api(server.address());
  const char* request = "amount: 100 payment_method: 'pm_card_visa'";
  postgres_.Set("default_transaction_read_only", "on");
  for (int i = 0; i < 3; ++i) EXPECT_EQ(api.Create("K", request).outcome(), kDatabaseAway);
  postgres_.Set("default_transaction_read_only", "off");
  EXPECT_THAT(stripe.requests(), IsEmpty());
  Await("recovery", [&] { return api.Create("K", request).ok(); });
  EXPECT_EQ(Summary(*api.Wait(api.Create("K", request)->payment().id())), "SUCCEEDED 100");
  EXPECT_EQ(stripe.book().Charges(), 1);
}

TEST_F(Outage, NothingIsConfirmedThatAFailoverCouldLose) {
  StripeFake stripe;
  const auto standby = postgres_.AddSynchronousStandby();
  const Server server(Postgres::UrlFor({postgres_.port(), standby->port()}), stripe.Flags());
  const Api api(server.address());
  const pb::Payment confirmed = api.Create("confirmed")->payment();
  standby->Stop();

  const char* request = "amount: 100 payment_method: 'pm_card_visa'";
  Sql sql(postgres_.url());
  const auto send_and_cancel_its_commit = [&] {
    auto call = std::async([&] { return api.Create("doubtful", request); });
    Await("the call to end", [&] {
      sql.Run("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
      return call.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    return call.get().outcome();
  };
  Await("a commit on the primary alone", [&] {
    EXPECT_THAT(send_and_cancel_its_commit(), StartsWith("UNAVAILABLE"));
    return sql.Count("payments") == 2;
  });
  EXPECT_THAT(send_and_cancel_its_commit(), StartsWith("UNAVAILABLE"));
  EXPECT_THAT(api.Create("doubtful", request).outcome(), StartsWith("UNAVAILABLE"));
  EXPECT_THAT(stripe.requests(), IsEmpty());

  postgres_.Crash();
  standby->Start();
  standby->Promote();
  Await("the failover", [&] { return api.Create("confirmed").ok(); });
  EXPECT_THAT(api.Create("confirmed")->payment(), Equals(confirmed));
  EXPECT_EQ(api.Create("doubtful", request).outcome(), "OK");
  EXPECT_EQ(Sql(standby->url()).Count("payments"), 2);
}

TEST_F(Outage, NoWebhookIsAcknowledgedThatAFailoverCouldLose) {
  AdyenFake adyen;
  const auto standby = postgres_.AddSynchronousStandby();
  const Server server(postgres_.url(), adyen.Flags());
  const Api api(server.address());
  ASSERT_TRUE(
      api.Create("K", "amount: 100 currency: 'EUR' payment_method: 'adyen_ok' customer: 'shopper'")
          .ok());
  const std::string capture = AdyenFake::Envelope({adyen.AwaitWebhooks(2).back()});
  standby->Stop();

  Sql sql(postgres_.url());
  const auto deliver_and_cancel_its_commit = [&] {
    auto call = std::async([&] {
      return AdyenFake::Deliver(server.http_port(), "/processors/adyen/events", capture);
    });
    Await("the delivery to end", [&] {
      sql.Run("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
      return call.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    return call.get();
  };
  Await("a commit on the primary alone", [&] {
    EXPECT_EQ(deliver_and_cancel_its_commit(), 503);
    return sql.Count("inbox") == 1;
  });
  EXPECT_EQ(deliver_and_cancel_its_commit(), 503);
}

TEST_F(Outage, ARestoredDumpReplaysOldKeysContinuesTheFeedAndHoldsNoSecret) {
  Server server(postgres_.url(), {"--auth=api-key", "--log-level=debug"});
  std::string secret =
      RunProgram({"oncepayd", "keys", "create", "--user=alice", "--database-url", postgres_.url()})
          .out;
  secret.pop_back();
  const auto connect = [&](const Server& to) {
    return Api(to.address()).With("authorization", "Bearer " + secret);
  };
  const pb::Payment first = connect(server).Create("a-raw-key")->payment();
  ASSERT_EQ(connect(server).Create("a-raw-key", "amount: 1").outcome(), kReused);
  ASSERT_EQ(server.Terminate(), 0);
  const std::string dump = RunProgram({"pg_dump", postgres_.url()}).out;
  ASSERT_THAT(dump, HasSubstr(first.id()));
  for (const std::string& raw : {secret, std::string("a-raw-key")}) {
    EXPECT_THAT(dump + server.program().output(),
                AllOf(Not(HasSubstr(raw)), Not(HasSubstr(absl::BytesToHexString(raw)))));
  }

  const Postgres restored;
  ASSERT_EQ(RunProgram({"psql", "-v", "ON_ERROR_STOP=1", "-f", WriteFile(ScratchPath("dump"), dump),
                        restored.url()})
                .exit_code,
            0);
  const Server next(restored.url(), {"--auth=api-key"});
  EXPECT_THAT(connect(next).Create("a-raw-key")->payment(), Equals(first));
  const std::string second = connect(next).Create("new")->payment().id();
  const pb::Event event = connect(next).WatchFrom(1)->Next().value();
  EXPECT_EQ(event.sequence(), 2);
  EXPECT_EQ(event.payment().id(), second);
}

TEST_F(Outage, EveryHostsCauseIsReported) {
  const int closed = FreePort();
  const Ran ran = RunProgram({"oncepayd", "serve", "--database-url",
                              Postgres::UrlFor({closed, postgres_.port()}) + " user=nobody"});
  EXPECT_THAT(ran.err, AllOf(HasSubstr(absl::StrCat("port ", closed, " failed")),
                             HasSubstr(R"(role "nobody" does not exist)")));
}

}  // namespace
}  // namespace oncepay::test
