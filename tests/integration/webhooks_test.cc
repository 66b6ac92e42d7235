#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/synchronization/notification.h"
#include "integration/fixture.h"
#include "support/receiver.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

using Stub = pb::WebhookService::Stub;
using Response = HttpServer::Response;
using ::testing::UnorderedElementsAre;

std::string Subscribe(const Api& api, const std::string& url, const std::string& more = "") {
  static int count = 0;
  return api
      .Call(&Stub::CreateWebhookEndpoint, absl::StrCat("url: '", url, "' ", more), Key(++count))
      ->endpoint()
      .id();
}

class Webhooks : public ServerTest {
 protected:
  Api StartSending(const Strings& flags = {}, const Strings& environment = {}) {
    return Api(
        servers_.emplace_back(schema_.url(), flags, kWebhooksToLoopback + environment).address());
  }
  static std::string Id(const std::string& id) { return "id: '" + id + "' "; }
  pb::WebhookEndpoint Endpoint(const std::string& id) const {
    return *api_.Call(&Stub::GetWebhookEndpoint, Id(id));
  }
  void AwaitError(const std::string& id, const std::string& part) const {
    Await(part, [&] { return Endpoint(id).last_error().find(part) != std::string::npos; });
  }
  void AwaitDelivered(const std::string& id, int64_t sequence) const {
    Await("the cursor", [&] { return Endpoint(id).delivered_sequence() == sequence; });
  }
  void Create(int count) {
    for (int i = 0; i < count; ++i) ASSERT_TRUE(api_.Create(Key(++created_)).ok());
  }
  // Once this returns, the sender has been through a whole round that began after the call.
  void AwaitRound() {
    Receiver witness;
    const Api other = api_.As("witness");
    Subscribe(other, witness.url());
    ASSERT_TRUE(other.Create("K").ok());
    witness.AwaitAccepted(1);
  }

  absl::Notification recovered_;
  Receiver receiver_;
  const Api api_ = StartSending();
  int created_ = 0;
};

TEST_F(Webhooks, AnEndpointGetsWhatItAsksForFromWhereItAsks) {
  Create(2);
  Receiver whole;
  Receiver picky;
  const std::string id = Subscribe(api_, receiver_.url() + "/hooks?shop=1");
  Subscribe(api_, whole.url(), "after_sequence: 0");
  const std::string picky_id =
      Subscribe(api_, picky.url(), "event_types: [' Payment.Succeeded', 'refund.created']");
  ASSERT_TRUE(api_.As("bob").Create("K").ok());
  api_.AwaitRefund(api_.Refund("K", api_.Pay("pm_sandbox_ok").id())->refund().id());

  EXPECT_THAT(receiver_.AwaitAccepted(4), ElementsAre(3, 4, 5, 6));
  EXPECT_THAT(whole.AwaitAccepted(6), UnorderedElementsAre(1, 2, 3, 4, 5, 6));
  AwaitDelivered(picky_id, 6);
  EXPECT_THAT(picky.Accepted(), ElementsAre(4, 5));
  const HttpServer::Request sent = receiver_.deliveries().back().request;
  const nlohmann::json event = RestConnection(servers_[0].http_port())
                                   .Send(RenderRequest("GET /v1/events", {{"x-user-id", "alice"}}))
                                   .Receive()
                                   .json()["events"][5];
  EXPECT_EQ(nlohmann::json::parse(sent.body), (nlohmann::json{{"type", "refund.succeeded"},
                                                              {"timestamp", event["create_time"]},
                                                              {"data", event}}));
  EXPECT_EQ(sent.headers.at("webhook-id"), event["id"].get<std::string>());
  EXPECT_EQ(sent.path + sent.parameters.at("shop"), "/hooks1");
  AwaitDelivered(id, 6);
  EXPECT_EQ(servers_[0].Metric(R"(oncepay_webhook_attempts_total{result="failed"})"), 0);
}

TEST_F(Webhooks, EveryChangeIsKeyedAndNoSecretIsStoredOrLogged) {
  const Api http = StartSending({"--log-level=debug"}).OverHttp(servers_[1].http_port());
  const std::string request = "url: '" + receiver_.url() + "/token-in-url'";
  const auto created = *http.Call(&Stub::CreateWebhookEndpoint, request, "K");
  const std::string id = Id(created.endpoint().id());
  const auto rotated = *api_.Call(&Stub::RotateWebhookSecret, id, "K");
  EXPECT_NE(rotated.secret(), created.secret());
  EXPECT_EQ(http.Call(&Stub::RotateWebhookSecret, id, "K")->secret(), rotated.secret());
  EXPECT_EQ(api_.Call(&Stub::CreateWebhookEndpoint, request, "K")->secret(), created.secret());
  EXPECT_EQ(api_.Call(&Stub::CreateWebhookEndpoint, request + " after_sequence: 0", "K").outcome(),
            kReused);
  EXPECT_EQ(api_.Lookup("K", "method: 'CreateWebhookEndpoint'")->resource_id(),
            created.endpoint().id());

  std::string bytes;
  ASSERT_TRUE(absl::Base64Unescape(created.secret().substr(6), &bytes));
  const std::string stored = sql_.Value(
      "SELECT (SELECT string_agg(k::text, '') FROM idempotency_keys k) || (SELECT e::text FROM "
      "webhook_endpoints e)");
  for (const std::string& form : {created.secret().substr(6), absl::BytesToHexString(bytes),
                                  absl::BytesToHexString(created.secret())})
    EXPECT_THAT(stored + servers_[1].program().output(), Not(HasSubstr(form)));
  EXPECT_THAT(servers_[1].program().output(), Not(HasSubstr("token-in-url")));

  constexpr const char* kNotFound = "NOT_FOUND WEBHOOK_ENDPOINT_NOT_FOUND";
  EXPECT_EQ(api_.As("bob").Call(&Stub::RotateWebhookSecret, id, "K").outcome(), kNotFound);
  EXPECT_EQ(api_.As("bob").Call(&Stub::GetWebhookEndpoint, id).outcome(), kNotFound);
  EXPECT_THAT(http.Call(&Stub::ListWebhookEndpoints, "")->endpoints(),
              ElementsAre(Equals(rotated.endpoint())));
  EXPECT_EQ(http.Call(&Stub::DeleteWebhookEndpoint, id, "K").outcome(), "OK");
  EXPECT_EQ(api_.Call(&Stub::DeleteWebhookEndpoint, id, "K").outcome(), "REPLAY");
  EXPECT_EQ(api_.Call(&Stub::DeleteWebhookEndpoint, id, "L").outcome(), kNotFound);
  EXPECT_EQ(Start().Call(&Stub::ListWebhookEndpoints, "").outcome(),
            "FAILED_PRECONDITION WEBHOOKS_NOT_CONFIGURED");
}

TEST_F(Webhooks, BadEndpointsAreRefusedAndAUserHasSixteenWhateverRaces) {
  const std::string url = "url: '" + receiver_.url() + "' ";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "url"},
      {"url: 'shop.example/hooks'", "url"},
      {"url: 'file:///tmp/x'", "url"},
      {"url: 'http://u:p@127.0.0.1/'", "url"},
      {"url: 'http://127.0.0.1/a\\r\\nX: y'", "url"},
      {"url: 'https://127.0.0.2/'", "url"},
      {"url: 'https://0x7f000002/'", "url"},
      {"url: 'https://[::1]/'", "url"},
      {url + "event_types: 'payment.paid'", "event_types"},
      {url + "after_sequence: -1", "after_sequence"}};
  for (const auto& [request, field] : cases)
    EXPECT_THAT(api_.Call(&Stub::CreateWebhookEndpoint, request, "K").BadFields(),
                ElementsAre(field))
        << request;
  EXPECT_EQ(api_.Call(&Stub::CreateWebhookEndpoint, url + "after_sequence: 1", "K").outcome(),
            "OUT_OF_RANGE CURSOR_AHEAD_OF_FEED");
  const std::array replicas = {api_, StartSending()};
  EXPECT_EQ(TallyOf(AtOnce(24,
                           [&](int i) {
                             return replicas.at(i % 2).Call(&Stub::CreateWebhookEndpoint, url,
                                                            Key(i));
                           })),
            (Tally{{"OK", 16}, {"FAILED_PRECONDITION TOO_MANY_WEBHOOK_ENDPOINTS", 8}}));
}

TEST_F(Webhooks, ReceiversThatFailHangOrNeverEndDelayNobodyAndLoseNothing) {
  Receiver failing;
  Receiver hanging;
  Receiver endless;
  failing.AnswerWith(500);
  hanging.AnswerWith([&](const pb::Event&) {
    return Response{recovered_.WaitForNotificationWithTimeout(absl::Minutes(1)) ? 200 : 500};
  });
  endless.AnswerWith([](const pb::Event&) {
    return Response{500, std::string(4096, 'x'), {}, /*is_endless=*/true};
  });
  // libcurl refuses this name without asking any resolver.
  const Strings ids = {Subscribe(api_, failing.url()), Subscribe(api_, hanging.url()),
                       Subscribe(api_, endless.url()), Subscribe(api_, "http://receiver.onion/")};
  Subscribe(api_, receiver_.url());
  Create(50);
  receiver_.AwaitAccepted(50);
  EXPECT_EQ(Endpoint(ids[1]).last_error(), "") << "the others were served only after its time-out";
  AwaitError(ids[0], "answered 500");
  AwaitError(ids[2], "answered 500");
  AwaitError(ids[3], "resolve");
  AwaitError(ids[1], "Timeout");
  EXPECT_GT(servers_[0].Metric("oncepay_webhook_lag_seconds"), 10);
  EXPECT_LT(failing.deliveries().size(), 30);

  recovered_.Notify();
  failing.AnswerWith(200);
  endless.AnswerWith(200);
  sql_.Run(absl::StrCat("UPDATE webhook_endpoints SET url = '", receiver_.url(),
                        "' WHERE url LIKE '%onion%'"));
  for (const std::string& id : ids) {
    AwaitDelivered(id, 50);
    EXPECT_EQ(Endpoint(id).last_error(), "");
  }
  EXPECT_THAT(failing.Accepted(), SizeIs(50));
  EXPECT_THAT(receiver_.Accepted(), SizeIs(100));
  Await("the lag to end", [&] { return servers_[0].Metric("oncepay_webhook_lag_seconds") == 0; });
}

TEST_F(Webhooks, AFailingEventHoldsBackItsOwnPaymentAlone) {
  receiver_.AnswerWith([&](const pb::Event& event) {
    return Response{event.sequence() == 1 && !recovered_.HasBeenNotified() ? 503 : 200};
  });
  api_.Pay("pm_sandbox_ok");
  api_.Pay("pm_sandbox_ok");
  const std::string id = Subscribe(api_, receiver_.url(), "after_sequence: 0");
  EXPECT_THAT(receiver_.AwaitAccepted(2), ElementsAre(3, 4));
  Await("more failures", [&] { return sql_.Count("webhook_endpoints WHERE failures >= 3") == 1; });
  api_.Pay("pm_sandbox_ok");
  EXPECT_THAT(receiver_.AwaitAccepted(4), ElementsAre(3, 4, 5, 6));
  EXPECT_EQ(Endpoint(id).delivered_sequence(), 0);
  recovered_.Notify();
  EXPECT_THAT(receiver_.AwaitAccepted(6), ElementsAre(3, 4, 5, 6, 1, 2));
}

TEST_F(Webhooks, AnotherReplicaGoesOnAfterAKillAndARepeatHasTheSameId) {
  receiver_.AnswerWith([&](const pb::Event& event) {
    if (event.sequence() > 10) recovered_.WaitForNotificationWithTimeout(absl::Minutes(1));
    return Response{200};
  });
  const std::string id = Subscribe(api_, receiver_.url());
  Create(40);
  receiver_.AwaitAttempts(11);
  servers_[0].Kill();
  recovered_.Notify();
  const Api other = StartSending();
  Await("the rest",
        [&] { return other.Call(&Stub::GetWebhookEndpoint, Id(id))->delivered_sequence() == 40; });
  std::set<std::pair<int64_t, std::string>> distinct;
  for (const auto& delivery : receiver_.deliveries())
    distinct.emplace(delivery.event.sequence(), delivery.request.headers.at("webhook-id"));
  EXPECT_THAT(distinct, SizeIs(40));
  EXPECT_GT(receiver_.deliveries().size(), 40);
}

TEST_F(Webhooks, ReplicasDoNotRepeatEachOther) {
  const std::array replicas = {api_, StartSending(), StartSending()};
  const std::string id = Subscribe(api_, receiver_.url());
  for (int i = 0; i < 300; ++i) ASSERT_TRUE(replicas.at(i % 3).Create(Key(i)).ok());
  AwaitDelivered(id, 300);
  EXPECT_THAT(receiver_.deliveries(), SizeIs(300));
}

TEST_F(Webhooks, APauseOrADeleteStopsRetriesAndAResumeReplaysOrSkips) {
  receiver_.AnswerWith(
      [](const pb::Event&) { return Response{429, "", {{"Retry-After", "3000"}}}; });
  const std::string paused = Subscribe(api_, receiver_.url());
  const std::string deleted = Subscribe(api_, receiver_.url());
  Create(1);
  Await("Retry-After to be heeded",
        [&] { return sql_.Count(kDeliveries + " AND due_at > now() + '49min'") == 2; });
  EXPECT_EQ(api_.Call(&Stub::PauseWebhookEndpoint, Id(paused), "K")->endpoint().state(),
            pb::WEBHOOK_STATE_PAUSED);
  ASSERT_TRUE(api_.Call(&Stub::DeleteWebhookEndpoint, Id(deleted), "K").ok());
  receiver_.AnswerWith(200);
  Create(2);
  sql_.Run("UPDATE jobs SET due_at = now() WHERE kind = 'delivery'");
  AwaitRound();
  EXPECT_THAT(receiver_.deliveries(), SizeIs(2));

  ASSERT_TRUE(
      api_.Call(&Stub::ResumeWebhookEndpoint, Id(paused) + "after_sequence: 2", "skip").ok());
  AwaitDelivered(paused, 3);
  EXPECT_THAT(receiver_.Accepted(), ElementsAre(3));
  ASSERT_TRUE(
      api_.Call(&Stub::ResumeWebhookEndpoint, Id(paused) + "after_sequence: 0", "again").ok());
  EXPECT_THAT(receiver_.AwaitAccepted(4), UnorderedElementsAre(3, 1, 2, 3));
}

TEST_F(Webhooks, AGoneThreeDaysOfFailuresOrAGapInTheFeedPausesAndDropsNothing) {
  const std::string id = Subscribe(api_, receiver_.url());
  const auto expect_pause_then_resume = [&](int64_t delivered, const std::string& cause) {
    Await("the pause", [&] { return Endpoint(id).state() == pb::WEBHOOK_STATE_PAUSED; });
    EXPECT_THAT(Endpoint(id).last_error(), HasSubstr(cause));
    EXPECT_EQ(Endpoint(id).delivered_sequence(), delivered);
    receiver_.AnswerWith(200);
    ASSERT_TRUE(api_.Call(&Stub::ResumeWebhookEndpoint, Id(id), cause).ok());
  };
  receiver_.AnswerWith(410);
  Create(1);
  expect_pause_then_resume(0, "410");
  AwaitDelivered(id, 1);

  receiver_.AnswerWith(
      [](const pb::Event&) { return Response{500, "", {{"Retry-After", "3000"}}}; });
  Create(1);
  const auto fail_since = [&](const std::string& age) {
    Await("a backoff",
          [&] { return sql_.Count(kDeliveries + " AND due_at > now() + '49min'") == 1; });
    sql_.Run("UPDATE webhook_endpoints SET failing_since = now() - interval '" + age +
             "'; UPDATE jobs SET due_at = now() WHERE kind = 'delivery'");
  };
  fail_since("71h");
  fail_since("73h");
  expect_pause_then_resume(1, "500");
  AwaitDelivered(id, 2);

  sql_.Run("DELETE FROM events WHERE sequence = 1");
  EXPECT_EQ(api_.Call(&Stub::ResumeWebhookEndpoint, Id(id) + "after_sequence: 0", "K").outcome(),
            "OUT_OF_RANGE CURSOR_TOO_OLD");
  sql_.Run("UPDATE webhook_endpoints SET delivered_sequence = 0, version = version + 1");
  AwaitError(id, "no longer kept");
  EXPECT_EQ(Endpoint(id).state(), pb::WEBHOOK_STATE_PAUSED);
  EXPECT_EQ(Endpoint(id).delivered_sequence(), 0);
}

TEST_F(Webhooks, NeitherANameNorARedirectNorAProxyLeadsToAPrivateAddress) {
  Receiver redirecting;
  redirecting.AnswerWith(
      [&](const pb::Event&) { return Response{307, "", {{"Location", receiver_.url()}}}; });
  const std::string redirected = Subscribe(api_, redirecting.url());
  Create(1);
  AwaitError(redirected, "redirects are not followed");
  ASSERT_TRUE(api_.Call(&Stub::DeleteWebhookEndpoint, Id(redirected), "K").ok());

  // The proxy is allowed, and would be asked for the name.
  servers_[0].Kill();
  const Api strict = StartSending({"--webhook-allow=127.0.0.2"}, {"all_proxy=" + receiver_.url()});
  for (const char* start : {"http://localhost:", "https://localhost:", "http://shop.localhost:"})
    Subscribe(strict, absl::StrCat(start, receiver_.port()), "after_sequence: 0");
  Await("the refusals",
        [&] { return sql_.Count("webhook_endpoints WHERE last_error LIKE 'Not dialled%'") == 3; });
  EXPECT_THAT(receiver_.deliveries(), IsEmpty());
}

TEST_F(Webhooks, MoreHangingEndpointsThanAReplicaServesLeaveRoomForAnotherUser) {
  TcpProxy hanging(receiver_.port());
  hanging.Stall(true);
  AtOnce(18, [&](int user) {
    const Api api = api_.As(Key(user));
    for (int i = 0; i < 16; ++i)
      *api.Call(&Stub::CreateWebhookEndpoint,
                absl::StrCat("url: 'http://127.0.0.1:", hanging.port(), "'"), Key(i));
    return api.Create("K");
  });
  Await("the leases", [&] { return sql_.Count(kDeliveries + " AND due_at > now()") >= 128; });
  AwaitRound();
  EXPECT_EQ(sql_.Count("webhook_endpoints WHERE failures > 0"), 0)
      << "it waited for their time-out";
}

TEST_F(Webhooks, ALockedEndpointDelaysNoOther) {
  Receiver other;
  const std::string locked = Subscribe(api_, other.url());
  Subscribe(api_, receiver_.url());
  Sql holder = Holding("SELECT 1 FROM webhook_endpoints WHERE user_id = 'alice' AND id = '" +
                       locked + "' FOR UPDATE");
  Create(3);
  receiver_.AwaitAccepted(3);
  holder.Run("COMMIT");
  other.AwaitAccepted(3);
}

TEST(WebhooksAndAStandby, AnEventThatTheStandbyLacksIsNotSent) {
  Postgres primary;
  TcpProxy link(primary.port());
  const auto standby = primary.AddSynchronousStandby(FreePort(), link.port());
  absl::Notification is_over;
  Receiver receiver;
  // The first hangs, so the endpoint stays leased, and its job commits nothing before it reads.
  receiver.AnswerWith([&](const pb::Event& event) {
    if (event.sequence() == 1) is_over.WaitForNotificationWithTimeout(absl::Minutes(1));
    return Response{200};
  });
  const Server server(primary.url(), {}, kWebhooksToLoopback);
  const Api api(server.address());
  Subscribe(api, receiver.url());
  for (const char* key : {"first", "second"}) ASSERT_TRUE(api.Create(key).ok());
  receiver.AwaitAccepted(1);
  Sql sql(primary.url());
  Await("long steps",
        [&] { return sql.Count(kDeliveries + " AND created_at < now() - '1s'::interval") == 1; });

  // As after a commit whose wait for the standby was cancelled.
  link.Stall(true);
  sql.Run(R"(SET synchronous_commit = local;
             INSERT INTO events (created_at, sequence, user_id, type, resource)
             SELECT now(), 3, user_id, type, resource FROM events WHERE sequence = 2;
             UPDATE feed_heads SET last_sequence = 3)");
  Await("the job to have read it", [&] {
    return sql.Count(
               "pg_stat_activity WHERE wait_event = 'SyncRep' AND query = 'COMMIT' AND now() - "
               "query_start > '1s'") > 0;
  });
  EXPECT_THAT(receiver.Accepted(), ElementsAre(2));
  link.Stall(false);
  EXPECT_THAT(receiver.AwaitAccepted(2), ElementsAre(2, 3));
  is_over.Notify();
}

}  // namespace
}  // namespace oncepay::test
