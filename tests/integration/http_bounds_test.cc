// HTTP's framing, its TLS, and callers who are not polite.

#include "absl/strings/ascii.h"
#include "integration/fixture.h"
#include "support/certificates.h"
#include "support/floods.h"
#include "support/tls_peers.h"

namespace oncepay::test {
namespace {

const Metadata kAlice = {{"X-User-Id", "alice"}};
const std::string kHead =
    "POST /v1/payments HTTP/1.1\r\nHost: oncepay\r\nX-User-Id: alice\r\nIdempotency-Key: "
    "K\r\nContent-Type: "
    "application/json\r\n";

class HttpBounds : public ServerTest {
 protected:
  HttpBounds() { AllowManyFiles(); }
  int port() const { return servers_.back().http_port(); }
  std::string Outcome(std::string_view bytes) const {
    return RestConnection(port()).Send(bytes).Receive().outcome();
  }
  double Evictions(const std::string& what) const {
    return servers_[0].Metric(absl::StrCat("oncepay_evictions_total{what=\"", what, "\"}"));
  }
  void ExpectSmall() const {
    std::cout << "Peak " << servers_[0].PeakMemoryBytes() / 1'000'000 << " MB\n";
    if (kMemoryIsMeasurable) {
      EXPECT_LT(servers_[0].PeakMemoryBytes(), 256'000'000);
    }
  }
};

TEST_F(HttpBounds, AConnectionTakesChunksContinuesAndPipelinedRequests) {
  Start();
  RestConnection connection(port());
  EXPECT_EQ(connection.Send(kHead + "Expect: 100-continue\r\nContent-Length: 13\r\n\r\n")
                .Receive()
                .status,
            100);
  EXPECT_EQ(connection.Send(R"({"amount": 5})").Receive().outcome(), "201");
  connection.Send(kHead +
                  "Transfer-Encoding: chunked\r\n\r\n4\r\n{\"am\r\n9\r\nount\": 5}\r\n0\r\n\r\n" +
                  RenderRequest("GET /v1/orders/x", kAlice) +
                  RenderRequest("GET /openapi.json", {{"Connection", "close"}}));
  EXPECT_EQ(connection.Receive().outcome(), "201 REPLAY");
  EXPECT_EQ(connection.Receive().outcome(), "404 ORDER_NOT_FOUND");
  EXPECT_EQ(connection.Receive().json()["servers"][0]["url"],
            absl::StrCat("http://127.0.0.1:", port()));
  EXPECT_EQ(connection.Receive().status, 0);
}

TEST_F(HttpBounds, WhatIsTooLargeOrAmbiguousIsRefusedWithItsCause) {
  Start();
  EXPECT_EQ(Outcome(kHead + "X: " + std::string(33 << 10, 'x') + "\r\n\r\n"),
            "431 HEADERS_TOO_LARGE");
  EXPECT_EQ(Outcome(kHead + "Content-Length: 4194305\r\n\r\n" + std::string(100'000, ' ')),
            "413 BODY_TOO_LARGE");
  EXPECT_EQ(Outcome(kHead + "Transfer-Encoding: chunked\r\n\r\n400001\r\n"), "413 BODY_TOO_LARGE");
  EXPECT_EQ(Outcome(kHead + "Transfer-Encoding: chunked\r\n\r\n1;" + std::string(100'000, 'x')),
            "400 MALFORMED_REQUEST");
  EXPECT_EQ(
      Outcome(kHead + "Transfer-Encoding: chunked\r\n\r\n0\r\nX: " + std::string(100'000, 'x')),
      "431 HEADERS_TOO_LARGE");
  EXPECT_EQ(Outcome(kHead + "Content-Length: 2\r\nContent-Length: 3\r\n\r\n{} "),
            "400 MALFORMED_REQUEST");
  EXPECT_EQ(Outcome(kHead + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
            "400 MALFORMED_REQUEST");
  EXPECT_EQ(Outcome(kHead + "Transfer-Encoding: identity\r\n\r\n{\"amount\":5}"),
            "400 MALFORMED_REQUEST");
  // A large body is not so much as parsed for a stranger.
  EXPECT_EQ(Outcome(RenderRequest("POST /v1/payments", {}, std::string(100'000, '['))),
            "401 CREDENTIAL_MISSING");
  EXPECT_EQ(Outcome(RenderRequest("GET http://oncepay/v1/payments", kAlice)), "200");
  EXPECT_EQ(Outcome("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"), "400 MALFORMED_REQUEST");
  // A proxy that sets the user's header does not look among the trailers.
  EXPECT_EQ(
      Outcome(
          "GET /v1/payments HTTP/1.1\r\nHost: oncepay\r\nTrailer: X-User-Id\r\nTransfer-Encoding: "
          "chunked\r\n\r\n0\r\nX-User-Id: bob\r\n\r\n"),
      "401 CREDENTIAL_MISSING");
  EXPECT_EQ(Outcome(kHead + "Content-Length: 4194304\r\n\r\n{\"amount\":5}" +
                    std::string((4 << 20) - 12, ' ')),
            "201");
}

TEST_F(HttpBounds, ARequestHasOneHostAndAtMostTwoHundredHeaders) {
  Start();
  const auto get = [&](std::string_view version, std::string_view headers) {
    return Outcome(absl::StrCat("GET /openapi.json HTTP/", version, "\r\n", headers, "\r\n"));
  };
  for (const char* hosts : {"", "Host: a\r\nHost: b\r\n", "Host: a b\r\n", "Host: a/b\r\n"})
    EXPECT_EQ(get("1.1", hosts), "400 MALFORMED_REQUEST") << hosts;
  EXPECT_EQ(get("1.1", "Host: [::1]:80\r\n"), "200");
  EXPECT_EQ(get("1.0", ""), "200");
  EXPECT_EQ(get("1.0", "Transfer-Encoding: chunked\r\n"), "400 MALFORMED_REQUEST");
  std::string headers = "Host: a\r\n";
  for (int i = 1; i < 200; ++i) headers += "a:b\r\n";
  EXPECT_EQ(get("1.1", headers), "200");
  EXPECT_EQ(get("1.1", headers + "a:b\r\n"), "431 HEADERS_TOO_LARGE");
}

TEST_F(HttpBounds, EmptyLinesBeforeARequestArePassedOver) {
  Start();
  const std::string request = RenderRequest("GET /v1/payments", kAlice);
  RestConnection connection(port());
  EXPECT_EQ(connection.Send("\r\n" + request + "\r\n\r").Receive().outcome(), "200");
  EXPECT_EQ(connection.Send("\n" + request).Receive().outcome(), "200");
}

TEST_F(HttpBounds, HeadGivesTheHeadOfGetAndNoBody) {
  const std::string id = Start().Create("K")->payment().id();
  for (const std::string& target : Strings{"/openapi.json", "/v1/payments/" + id, "/v1/payments/x",
                                           "/v1/events:watch", "/v1/payments/x:cancel"}) {
    RestAnswer get = RestConnection(port()).Send(RenderRequest("GET " + target, kAlice)).Receive();
    const std::string head =
        RawCaller(port())
            .Send(RenderRequest("HEAD " + target, {*kAlice.begin(), {"Connection", "close"}}))
            .ReadToEnd();
    EXPECT_THAT(head, AllOf(StartsWith(absl::StrCat("HTTP/1.1 ", get.status)),
                            HasSubstr(get.headers["content-type"]),
                            HasSubstr(get.headers["content-length"] + "\r\n")));
    EXPECT_EQ(head.find("\r\n\r\n") + 4, head.size()) << target;
  }
}

TEST_F(HttpBounds, EveryAnswerHasTheDate) {
  Start();
  const absl::Time start = absl::Now() - absl::Seconds(1);
  for (const auto& [to, request] : std::vector<std::pair<int, std::string>>{
           {port(), RenderRequest("GET /v1/payments", kAlice)},
           {port(), RenderRequest("GET /v1/events:watch", kAlice)},
           {port(), "junk\r\n\r\n"},
           {servers_[0].admin_port(), RenderRequest("GET /livez", {})}}) {
    absl::Time date;
    EXPECT_TRUE(absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT",
                                RestConnection(to).Send(request).Receive().headers["date"], &date,
                                nullptr));
    EXPECT_TRUE(start <= date && date <= absl::Now()) << request;
  }
}

TEST_F(HttpBounds, ALocationLiesBelowThePublicUrl) {
  Start({"--public-url=https://shop.example/pay/"});
  const RestAnswer created =
      RestConnection(port()).Send(kHead + "Content-Length: 12\r\n\r\n{\"amount\":5}").Receive();
  EXPECT_EQ(created.headers.at("location"),
            "/pay/v1/payments/" + created.json()["payment"]["id"].get<std::string>());
}

TEST_F(HttpBounds, AStreamEndsOnceItsConnectionIsTooOld) {
  Start({"--max-connection-age=1s"});
  RestConnection watch(port());
  ASSERT_EQ(watch.Send(RenderRequest("GET /v1/events:watch", kAlice)).Receive().status, 200);
  ASSERT_THAT(watch.NextEvent(),
              AllOf(StartsWith("event: problem\n"), HasSubstr("CONNECTION_TOO_OLD")));
  EXPECT_EQ(watch.NextEvent(), "");
}

TEST_F(HttpBounds, ASlowSenderIsToldSoAndOthersAreServedMeanwhile) {
  const Api api = Start().OverHttp(port());
  RestConnection slow(port());
  slow.Send(kHead + "Content-Length: 13\r\n\r\n{");
  std::deque<RestConnection> hoarders;
  for (int i = 0; i < 100; ++i)
    hoarders.emplace_back(port()).Send(kHead + "Content-Length: 4000000\r\n\r\n" +
                                       std::string(3'900'000, ' '));
  const IdleConnections idle(port(), 5000, /*greeting=*/"");
  EXPECT_EQ(api.Create("K").outcome(), "OK");
  EXPECT_GT(Evictions("large_call"), 80);
  EXPECT_GT(Evictions("unauthenticated_connection"), 800);
  ExpectSmall();
  EXPECT_EQ(RestConnection(port()).Send("GET /v1/pay").Receive().outcome(), "408 REQUEST_TIMEOUT");
}

TEST_F(HttpBounds, AUserWithTooManyConnectionsLosesItsOwn) {
  Start();
  const std::string request = RenderRequest("GET /v1/orders/x", kAlice);
  RestConnection oldest(port());
  ASSERT_EQ(oldest.Send(request).Receive().status, 404);
  std::deque<RestConnection> hoard;
  for (int i = 0; i < 4200; ++i)
    ASSERT_EQ(hoard.emplace_back(port())
                  .Send(RenderRequest("GET /v1/orders/x", {{"X-User-Id", "bob"}}))
                  .Receive()
                  .status,
              404);
  EXPECT_GT(Evictions("idle_connection"), 100);
  EXPECT_EQ(oldest.Send(request).Receive().status, 404);
}

TEST_F(HttpBounds, TwoThousandWaitsTakeNoThreadsAndLittleMemory) {
  const Api api = Start();
  const auto threads = [&] {
    return std::ranges::distance(std::filesystem::directory_iterator(
        absl::StrCat("/proc/", servers_[0].program().process().pid(), "/task")));
  };
  const auto watch = [&](const std::string& user) {
    return RenderRequest("GET /v1/events:watch", {{"X-User-Id", user}});
  };
  const std::string id =
      api.Create("K", "amount: 1 currency: 'JPY' payment_method: 'pm_sandbox_unknown'")
          ->payment()
          .id();
  const auto before = threads();
  std::deque<RestConnection> waits;
  std::deque<RestConnection> watches;
  for (int i = 0; i < 1000; ++i)
    waits.emplace_back(port()).Send(RenderRequest("GET /v1/payments/" + id + ":wait", kAlice));
  for (int i = 0; i < 1024; ++i)
    ASSERT_EQ(watches.emplace_back(port()).Send(watch("bob")).Receive().status, 200);

  // Both transports draw on one share.
  const RestAnswer refused = RestConnection(port()).Send(watch("bob")).Receive();
  EXPECT_EQ(refused.outcome(), "429 TOO_MANY_CALLS");
  EXPECT_TRUE(refused.headers.contains("retry-after"));
  EXPECT_EQ(api.As("bob").WatchFrom(0)->End().outcome(), "RESOURCE_EXHAUSTED TOO_MANY_CALLS");
  EXPECT_EQ(Summary(api.As("carol").OverHttp(port()).Pay("pm_sandbox_ok",
                                                         "amount: 1000 currency: 'JPY'")),
            "SUCCEEDED 1000");
  EXPECT_LT(threads(), before + 10);
  watches.clear();
  Await("the room of callers who have gone", [&] { return Outcome(watch("bob")) == "200"; });

  Await("the resolution",
        [&] { return Oncepayd({"operations", "resolve", id, "--as=failed"}).exit_code == 0; });
  for (RestConnection& wait : waits)
    ASSERT_EQ(wait.Receive().json()["status"], "PAYMENT_STATUS_FAILED");
  ExpectSmall();
}

TEST_F(HttpBounds, TlsAndEveryWayOfNamingTheUserWork) {
  const Certificate authority = NewAuthority();
  const Certificate own = Issue(authority, "IP:127.0.0.1");
  const Strings tls = {"--tls-cert", own.cert, "--tls-key", own.key};
  const auto create = [&](const Strings& flags, const std::string& ca) {
    return RunProgram(Strings{"curl", "-sS", "--noproxy", "*", "--cacert", ca, "-H",
                              "Idempotency-Key: K", "--json", R"({"amount": 5})",
                              absl::StrCat("https://127.0.0.1:", port(), "/v1/payments")} +
                      flags);
  };
  const auto user_of = [&](const Strings& flags) {
    const nlohmann::json answer = nlohmann::json::parse(create(flags, authority.cert).out);
    if (answer.contains("reason")) return answer["reason"].get<std::string>();
    return sql_.Value(absl::StrCat("SELECT user_id FROM payments WHERE id = '",
                                   answer["payment"]["id"].get<std::string>(), "'"));
  };

  Start(tls + Strings{"--auth=mtls", "--tls-client-ca", authority.cert});
  const auto showing = [](const Certificate& client) {
    return Strings{"--cert", client.cert, "--key", client.key};
  };
  EXPECT_EQ(user_of(showing(Issue(authority, "DNS:web,URI:spiffe://shop/web"))),
            "spiffe://shop/web");
  EXPECT_THAT(user_of(showing(Issue(authority, "DNS:web"))), StartsWith("CREDENTIAL_"));
  EXPECT_NE(
      create(showing(Issue(NewAuthority(), "URI:spiffe://shop/web")), authority.cert).exit_code, 0);
  EXPECT_NE(create({}, authority.cert).exit_code, 0);

  Start(tls + Strings{"--auth=xfcc"});
  EXPECT_EQ(user_of({"-H", "X-Forwarded-Client-Cert: By=a;URI=spiffe://shop/till"}),
            "spiffe://shop/till");

  Start(tls + Strings{"--auth=api-key"});
  const std::string secret(
      absl::StripAsciiWhitespace(Oncepayd({"keys", "create", "--user=keyed"}).out));
  EXPECT_EQ(user_of({"--oauth2-bearer", secret}), "keyed");
  EXPECT_EQ(user_of({"-H", "X-User-Id: keyed"}), "CREDENTIAL_MISSING");

  const Certificate next_authority = NewAuthority();
  const Certificate next = Issue(next_authority, "IP:127.0.0.1");
  WriteFile(own.key, ReadFile(next.key));
  WriteFile(own.cert, ReadFile(next.cert));
  Await("the new certificate", [&] { return create({}, next_authority.cert).exit_code == 0; });
}

}  // namespace
}  // namespace oncepay::test
