// The C++ library, and gRPC's own retries.

#include "oncepay/client.h"

#include <future>

#include "integration/fixture.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

class ClientLibrary : public ServerTest {
 protected:
  explicit ClientLibrary(const Strings& flags = {"--max-user-calls=1"})
      : api_(Start(flags)), proxy_(servers_[0].port()) {
    options_.address = absl::StrCat("127.0.0.1:", proxy_.port());
    options_.metadata = {{"x-user-id", "alice"}};
    request_.set_amount(999);
  }

  const Api api_;
  TcpProxy proxy_;
  ClientOptions options_;
  pb::CreatePaymentRequest request_;
};

TEST_F(ClientLibrary, ALostAnswerIsRetriedUnderTheSameGeneratedKey) {
  const Client client(options_);
  ASSERT_TRUE(client.ListPayments({}).ok());
  proxy_.HoldAnswers(true);
  auto created = std::async([&] { return client.CreatePayment(request_); });
  Await("the payment", [&] { return sql_.Count("payments") == 1; });
  proxy_.Cut();
  proxy_.HoldAnswers(false);
  EXPECT_TRUE(Must(created.get()).replayed());
  EXPECT_FALSE(Must(client.CreatePayment(request_)).replayed());
  EXPECT_EQ(sql_.Count("payments"), 2);
}

TEST_F(ClientLibrary, AnUnknownOutcomeHandsBackTheKey) {
  options_.timeout = absl::Seconds(2);
  const Client client(options_);
  ASSERT_TRUE(client.ListPayments({}).ok());
  proxy_.HoldAnswers(true);
  const absl::Status status = client.CreatePayment(request_).status();
  EXPECT_EQ(api_.Create(UnknownOutcomeKey(status).value()).outcome(), "REPLAY");
  EXPECT_LE(UnknownOutcome(status).value().first_sent,
            ToTime(api_.List()->payments(0).create_time()));
  EXPECT_EQ(sql_.Count("payments"), 1);
}

TEST_F(ClientLibrary, ARefusalIsFinalAndKeepsItsDetails) {
  options_.sleep = [](absl::Duration) { ADD_FAILURE() << "a refusal was retried"; };
  const std::string id = api_.Create("K", "amount: 1")->payment().id();
  const absl::Status status = Client(options_).CreatePayment(request_, {.key = "K"}).status();
  EXPECT_EQ(ErrorReason(status), "IDEMPOTENCY_KEY_REUSED");
  EXPECT_EQ(ErrorDetail(status, "resource_id"), id);
  EXPECT_EQ(UnknownOutcomeKey(status), std::nullopt);
  EXPECT_TRUE(
      absl::IsInvalidArgument(Client(options_).CreatePayment(request_, {.key = "é\n"}).status()));
  EXPECT_EQ(
      ErrorReason(Client(options_).CreatePayment(request_, {"late", absl::UnixEpoch()}).status()),
      "IDEMPOTENCY_KEY_EXPIRED");
}

TEST_F(ClientLibrary, ABatchThatIsResentLateSaysWhenItWasFirstSent) {
  const Given<pb::BatchCreatePaymentsRequest> batch =
      "items { idempotency_key: 'K' request { amount: 1 } }";
  const auto results =
      Client(options_).BatchCreatePayments(batch.message, absl::Now() - absl::Hours(25));
  EXPECT_EQ(ErrorReason(results.at(0).status()), "IDEMPOTENCY_KEY_EXPIRED");
  EXPECT_EQ(sql_.Count("payments"), 0);
}

TEST_F(ClientLibrary, PushbackIsHonouredAndOneUserDoesNotStarveAnother) {
  ASSERT_TRUE(api_.Create("first").ok());
  Sql holder = Holding("SELECT 1 FROM idempotency_keys WHERE user_id = 'alice' FOR UPDATE");
  auto blocked = std::async([&] { return api_.Create("first"); });
  AwaitQueued(servers_[0], 1);
  const auto shed = api_.Create("shed");
  EXPECT_EQ(shed.outcome(), "RESOURCE_EXHAUSTED TOO_MANY_CALLS");
  EXPECT_TRUE(shed.HasRetryInfo());
  const auto pushback = [](const Ending& ending) {
    return std::stoi(ending.trailers.find("grpc-retry-pushback-ms")->second);
  };
  EXPECT_THAT(pushback(shed), AllOf(::testing::Ge(250), ::testing::Le(500)));
  for (int i = 0; i < 10; ++i) api_.Create("shed");
  EXPECT_GT(pushback(api_.Create("shed")), 1000);
  EXPECT_EQ(api_.As("bob").Create("K").outcome(), "OK");

  std::vector<absl::Duration> pauses;
  options_.sleep = [&](absl::Duration pause) {
    pauses.push_back(pause);
    holder.Run("COMMIT");
    blocked.wait();
  };
  EXPECT_TRUE(Client(options_).CreatePayment(request_).ok());
  EXPECT_THAT(pauses, ElementsAre(::testing::Ge(absl::Milliseconds(250))));
  EXPECT_EQ(sql_.Count("payments"), 3);
}

TEST_F(ClientLibrary, AWatchResumesAfterACut) {
  ASSERT_TRUE(api_.Create(Key(1)).ok());
  std::vector<int64_t> sequences;
  EXPECT_EQ(Client(options_).WatchEvents(
                0,
                [&](const pb::Event& event) {
                  sequences.push_back(event.sequence());
                  proxy_.Cut();
                  return api_.Create(Key(static_cast<int>(event.sequence()) + 1)).ok() &&
                         event.sequence() < 3;
                }),
            absl::OkStatus());
  EXPECT_THAT(sequences, ElementsAre(1, 2, 3));
}

TEST_F(ClientLibrary, TheStockRetryPolicyHidesAnUnavailable) {
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(ReadFile(ONCEPAY_SOURCE_DIR "/client/service_config.json"));
  const Api retrying(servers_[0].address(), grpc::InsecureChannelCredentials(), arguments);
  Sql holder = Holding("LOCK payments");
  auto created = std::async([&] { return retrying.Create("K"); });
  servers_[0].program().AwaitOutput("UNAVAILABLE");
  holder.Run("COMMIT");
  EXPECT_EQ(created.get().outcome(), "OK");
  EXPECT_EQ(sql_.Count("payments"), 1);
}

}  // namespace
}  // namespace oncepay::test
