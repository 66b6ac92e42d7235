// What HTTP adds to the API: its paths, its JSON, its statuses and its stream.

#include <future>

#include "absl/strings/str_join.h"
#include "integration/fixture.h"

namespace oncepay::test {
namespace {

class Http : public ServerTest {
 protected:
  RestAnswer Send(std::string_view line, const Metadata& headers,
                  std::string_view body = "") const {
    return RestConnection(port_).Send(RenderRequest(line, headers, body)).Receive();
  }
  RestAnswer Get(const std::string& target) const {
    return Send("GET " + target, {{"X-User-Id", "alice"}});
  }
  RestAnswer Post(const std::string& target, std::string_view body,
                  const std::string& key = "K") const {
    return Send(
        "POST " + target,
        {{"X-User-Id", "alice"}, {"Idempotency-Key", key}, {"Content-Type", "application/json"}},
        body);
  }

  const Api grpc_ = Start();
  const int port_ = servers_[0].http_port();
  const Api http_ = grpc_.OverHttp(port_);
};

TEST_F(Http, ACreateIs201AndSoIsItsReplay) {
  const RestAnswer first = Post("/v1/payments", R"({"amount": 1999, "currency": "usd"})");
  ASSERT_EQ(first.outcome(), "201");
  EXPECT_EQ(first.headers.at("content-type"), "application/json");
  const nlohmann::json payment = first.json()["payment"];
  EXPECT_EQ(payment["amount"], "1999");
  EXPECT_EQ(payment["captured_amount"], "0");
  EXPECT_EQ(Get(first.headers.at("location")).json(), payment);

  const RestAnswer again =
      Post("/v1/payments", "\xEF\xBB\xBF { \"currency\":\"USD\",\r\n\"amount\":\"1999\"}\r\n");
  EXPECT_EQ(again.outcome(), "201 REPLAY");
  EXPECT_EQ(again.json()["payment"], payment);
  EXPECT_EQ(Post(first.headers.at("location") + ":cancel", "").outcome(), "200");
  EXPECT_EQ(
      Post("/v1/payments:batchCreate", R"({"items": [{"idempotencyKey": "B", "request": {}}]})")
          .json()["results"][0]["error"]["details"][0]["reason"],
      "INVALID_FIELD");
}

TEST_F(Http, AKeyHoldsAcrossBothTransports) {
  for (const auto& [first, second] : {std::pair(http_, grpc_), std::pair(grpc_, http_)}) {
    const std::string key = Key(sql_.Count("payments"));
    const auto created = first.Create(key, "amount: 5 metadata { key: 'a' value: '😀' }");
    const auto replayed = second.Create(key, "amount: 5 metadata { key: 'a' value: '😀' }");
    EXPECT_EQ(replayed.outcome(), "REPLAY");
    EXPECT_THAT(replayed->payment(), Equals(created->payment()));
    EXPECT_EQ(second.Create(key, "amount: 6").outcome(), kReused);
    EXPECT_EQ(second.As("bob").Order(key).outcome(), "OK");
    EXPECT_EQ(second.Lookup(key)->resource_id(), created->payment().id());
    EXPECT_EQ(first.Void(key + "-void")->state(), pb::KEY_STATE_VOIDED);
    EXPECT_EQ(second.Create(key + "-void").outcome(), "FAILED_PRECONDITION IDEMPOTENCY_KEY_VOIDED");
    EXPECT_EQ(
        second.With("idempotency-first-sent", "2020-01-01T00:00:00Z").Create("late").outcome(),
        "FAILED_PRECONDITION IDEMPOTENCY_KEY_EXPIRED");
  }
  EXPECT_EQ(http_.With("X-Idempotency-Key", "\"key-0\"").Create("", "amount: 6").outcome(),
            kReused);
  EXPECT_EQ(http_.With("X-Idempotency-Key", "other").Create("K").outcome(),
            "INVALID_ARGUMENT IDEMPOTENCY_KEY_INVALID");
  EXPECT_EQ(sql_.Count("payments"), 2);
}

TEST_F(Http, RacesOverBothTransportsAndTwoReplicasHaveOneEffect) {
  const Api other = Start();
  const std::array ways = {grpc_, http_, other, other.OverHttp(servers_[1].http_port())};
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(TallyOf(AtOnce(32, [&](int i) { return ways.at(i % 4).Create(Key(round)); })),
              (Tally{{"OK", 1}, {"REPLAY", 31}}));
  }
  const std::string id = http_.Pay("pm_sandbox_ok", "amount: 1000 currency: 'JPY'").id();
  EXPECT_EQ(TallyOf(AtOnce(32, [&](int i) { return ways.at(i % 4).Refund(Key(i), id, 100); })),
            (Tally{{"OK", 10}, {"FAILED_PRECONDITION AMOUNT_EXCEEDS_AVAILABLE", 22}}));
  EXPECT_EQ(sql_.Count("payments"), 11);
}

TEST_F(Http, EveryReadGivesWhatGrpcGives) {
  const std::string id = http_.Authorize("pm_sandbox_ok").id();
  ASSERT_TRUE(http_.Capture("K", id, 900).ok());
  ASSERT_EQ(Summary(*http_.Wait(id)), "SUCCEEDED 900");
  const pb::Refund refund = http_.AwaitRefund(http_.Refund("K", id)->refund().id());
  const std::string order = http_.Order("K")->order().id();
  ASSERT_TRUE(http_.Confirm("K", http_.Create("K")->payment().id(), "pm_sandbox_unknown").ok());
  EXPECT_THAT(*http_.Get(id), Equals(*grpc_.Get(id)));
  EXPECT_THAT(*grpc_.GetRefund(refund.id()), Equals(refund));
  EXPECT_THAT(*http_.GetOrder(order), Equals(*grpc_.GetOrder(order)));
  EXPECT_THAT(*http_.Events("after_sequence: 2"), Equals(*grpc_.Events("after_sequence: 2")));
  for (const char* filter : {"page_size: 1 include_total_size: true",
                             "status: PAYMENT_STATUS_SUCCEEDED", "end_time { seconds: 5 }"})
    EXPECT_THAT(*http_.List(filter), Equals(*grpc_.List(filter)));
  EXPECT_EQ(Get("/v1/"
                "payments?startTime=2020-01-01T09:00:00+09:00&status=payment_status_succeeded&"
                "include_total_size=True")
                .json()["total_size"],
            1);
}

TEST_F(Http, AnAmountIsNeverRoundedOverwrittenOrDropped) {
  for (const char* amount :
       {"19.99", "20.0", "1e3", "1e999", "9223372036854775808", "99999999999999999999999",
        R"("19.99")", R"("1e3")", R"("")", R"(" 5")", "true", "[5]", "{}", R"(5, "amount": 500)",
        R"(5, "\u0061mount": 5)"}) {
    EXPECT_EQ(Post("/v1/payments", absl::StrCat(R"({"amount": )", amount, "}")).outcome(),
              "422 INVALID_FIELD amount")
        << amount;
  }
  EXPECT_EQ(Post("/v1/payments:batchCreate", R"({"items": [{}, {"request": {"amount": 1.5}}]})")
                .outcome(),
            "422 INVALID_FIELD items[1].request.amount");
  EXPECT_EQ(sql_.Count("payments"), 0);

  // Each of these would otherwise refund everything.
  const std::string id = grpc_.Pay("pm_sandbox_ok", "amount: 1000 currency: 'JPY'").id();
  const std::string start = R"({"payment_id": ")" + id + "\"";
  EXPECT_EQ(Post("/v1/refunds", start + R"(, "amount": null})").outcome(),
            "422 INVALID_FIELD amount");
  EXPECT_EQ(Post("/v1/refunds?amount=5", start + "}").outcome(), "400 MALFORMED_REQUEST");
  const RestAnswer misspelt = Post("/v1/refunds", start + R"(, "amuont": 5})");
  EXPECT_EQ(misspelt.outcome(), "400 UNKNOWN_FIELD");
  EXPECT_THAT(misspelt.json()["detail"], HasSubstr("amuont"));
  EXPECT_EQ(sql_.Count("refunds"), 0);
}

TEST_F(Http, BadJsonAndBadQueriesNameTheirCause) {
  const std::vector<std::pair<std::string, std::string>> bodies = {
      {"amount=5", "400 MALFORMED_REQUEST"},
      {R"({"amount": 5} {})", "400 MALFORMED_REQUEST"},
      {"{\"amount\": 5, \"description\": \"\xFF\"}", "400 MALFORMED_REQUEST"},
      {std::string(1'000'000, '['), "400 MALFORMED_REQUEST"},
      {R"({"metadata": {"a": )" + std::string(1'000'000, '['), "422 INVALID_FIELD metadata.a"},
      {R"({"amount": 5, "metadata": {"a": 1}})", "422 INVALID_FIELD metadata.a"},
      {R"({"amount": 5, "metadata": {"a": "1", "a": "2"}})", "422 INVALID_FIELD metadata.a"},
      {R"({"payment_method": "a", "paymentMethod": "b"})", "422 INVALID_FIELD payment_method"},
      {R"({"amount": 5, "capture_method": "later"})", "422 INVALID_FIELD capture_method"},
      {R"({"amount": 5, "description": "\u0000"})", "422 INVALID_FIELD description"},
      {R"({"amount": 5, "description": null, "metadata": null})", "201"}};
  for (const auto& [body, outcome] : bodies)
    EXPECT_EQ(Post("/v1/payments", body).outcome(), outcome) << body.substr(0, 60);
  EXPECT_EQ(Post("/v1/payments:batchCreate",
                 "{\"items\": [" + absl::StrJoin(Strings(1'000'000, "{}"), ",") + "]}")
                .outcome(),
            "422 INVALID_FIELD items[2000]");
  EXPECT_EQ(Post("/v1/payments/pay_1:cancel", R"({"id": "pay_2"})").outcome(),
            "422 INVALID_FIELD id");

  const std::vector<std::pair<std::string, std::string>> targets = {
      {"/v1/payments?page_size=1.5", "422 INVALID_FIELD page_size"},
      {"/v1/payments?page_size=4294967297", "422 INVALID_FIELD page_size"},
      {"/v1/payments?page_size=1&pageSize=2", "422 INVALID_FIELD page_size"},
      {"/v1/payments?start_time=yesterday", "422 INVALID_FIELD start_time"},
      {"/v1/payments?reference=%FF", "422 INVALID_FIELD reference"},
      {"/v1/payments?limit=5", "400 UNKNOWN_FIELD"},
      {"/v1/payments?%FF%0D%0A=5", "400 UNKNOWN_FIELD"},
      {"/v1/payments/pay%2F1", "404 PAYMENT_NOT_FOUND"},
      {"/v1/payments/pay_1:wait", "404 PAYMENT_NOT_FOUND"},
      {"/v1/payments/pay_1:refund", "404 PATH_NOT_FOUND"},
      {"/v1/payments/pay_1:cancel", "405 METHOD_NOT_ALLOWED"},
      {"/v1", "404 PATH_NOT_FOUND"},
      {"/", "302"},
      {"/console/assets/../index.html", "404 PATH_NOT_FOUND"}};
  for (const auto& [target, outcome] : targets) EXPECT_EQ(Get(target).outcome(), outcome) << target;
}

TEST_F(Http, EveryBlankFilterIsRefused) {
  const nlohmann::json paths = Get("/openapi.json").json()["paths"];
  int filters = 0;
  for (const auto& [path, methods] : paths.items()) {
    if (!methods.contains("get")) continue;
    for (const nlohmann::json& parameter : methods["get"]["parameters"]) {
      if (parameter.value("in", "") != "query") continue;
      const std::string name = parameter["name"];
      const std::string start =
          absl::StrCat(path, "?", name, parameter.contains("style") ? "[a]" : "");
      // A loop over pages starts with an empty token.
      if (name == "page_token") {
        EXPECT_EQ(Get(start + "=").outcome(), "200") << start;
        continue;
      }
      ++filters;
      for (const char* blank : {"", "=", "=+", "=%09"})
        EXPECT_EQ(Get(start + blank).outcome(), "422 INVALID_FIELD " + name) << start << blank;
    }
  }
  EXPECT_GT(filters, 30);
}

TEST_F(Http, TheOpenApiDocumentRequiresWhatTheServerDoesAndClosesNoEnum) {
  const RestAnswer served = Get("/openapi.json");
  EXPECT_THAT(served.body, Not(HasSubstr(R"("enum":)")));
  const nlohmann::json document = served.json();
  const nlohmann::json& schemas = document["components"]["schemas"];
  EXPECT_THAT(schemas["PaymentStatus"]["description"], HasSubstr("PAYMENT_STATUS_SUCCEEDED"));
  // A card can be saved with no amount, and a page needs no payment method.
  EXPECT_FALSE(schemas["CreatePaymentRequest"].contains("required"));
  EXPECT_FALSE(schemas["ConfirmPaymentRequest"].contains("required"));
  for (const char* path : {"/v1/refunds", "/v1/orders", "/v1/payments:batchCreate"}) {
    const nlohmann::json& operation = document["paths"][path]["post"];
    EXPECT_EQ(operation["requestBody"].value("required", false), true) << path;
    const std::string type = operation["operationId"].get<std::string>() + "Request";
    EXPECT_EQ(
        Post(path, "{}").outcome(),
        "422 INVALID_FIELD " + absl::StrJoin(schemas[type].value("required", Strings{}), " "));
  }
}

TEST_F(Http, ErrorsAreProblemsWithTheStatusOfTheirCode) {
  const std::string id = grpc_.Create("K", "amount: 5 reference: 'R'")->payment().id();
  const RestAnswer reused = Post("/v1/payments", R"({"amount": 6})");
  EXPECT_EQ(reused.outcome(), "422 IDEMPOTENCY_KEY_REUSED");
  EXPECT_EQ(reused.headers.at("content-type"), "application/problem+json");
  EXPECT_EQ(reused.json()["status"], 422);
  EXPECT_EQ(reused.json()["metadata"]["resource_id"], id);
  servers_[0].program().AwaitOutput(reused.headers.at("x-request-id"));
  EXPECT_EQ(servers_[0].Metric(
                R"(oncepay_calls_total{code="FAILED_PRECONDITION",method="CreatePayment"})"),
            1);

  EXPECT_EQ(Post("/v1/payments", R"({"amount": 0, "currency": "XYZ"})", "L").outcome(),
            "422 INVALID_FIELD amount currency");
  EXPECT_EQ(Post("/v1/payments", R"({"amount": 5, "reference": "R"})", "L").outcome(),
            "409 REFERENCE_ALREADY_USED");
  EXPECT_EQ(Post("/v1/payments/" + id + ":capture", "{}").outcome(), "400 WRONG_PAYMENT_STATUS");
  EXPECT_EQ(Get("/v1/events?after_sequence=9").outcome(), "400 CURSOR_AHEAD_OF_FEED");
  EXPECT_EQ(Send("GET /v1/payments", {}).outcome(), "401 CREDENTIAL_MISSING");
  EXPECT_EQ(Send("PUT /v1/payments", {}).headers.at("allow"), "POST, GET, HEAD");

  const Sql holder = Holding("LOCK payments IN SHARE MODE");
  const RestAnswer busy = Post("/v1/payments", R"({"amount": 5})", "L");
  EXPECT_EQ(busy.outcome(), "503 DATABASE_BUSY");
  EXPECT_EQ(busy.headers.at("retry-after"), "1");
}

TEST_F(Http, OnlyWhatNoBrowserFormCanSendIsTakenForJson) {
  const auto send = [&](Metadata headers) {
    headers.insert({{"X-User-Id", "alice"}, {"Idempotency-Key", "K"}});
    return Send("POST /v1/payments", headers, R"({"amount": 5})").outcome();
  };
  const std::pair<std::string, std::string> form("Content-Type",
                                                 "application/x-www-form-urlencoded");
  EXPECT_EQ(send({form}), "415 UNSUPPORTED_MEDIA_TYPE");
  EXPECT_EQ(send({}), "415 UNSUPPORTED_MEDIA_TYPE");
  EXPECT_EQ(send({{"Content-Type", "text/plain"}, {"Authorization", "Bearer x"}}),
            "415 UNSUPPORTED_MEDIA_TYPE");
  EXPECT_EQ(send({form, {"Authorization", "Bearer x"}}), "201");
  EXPECT_EQ(send({{"content-type", "Application/JSON; charset=utf-8"}}), "201 REPLAY");
}

TEST_F(Http, AWatchIsAStreamOfEventsThatLastEventIdResumes) {
  for (int i = 0; i < 2; ++i)
    ASSERT_TRUE(grpc_.Create(Key(i), "amount: 1 description: 'a\\n\\nid: 9'").ok());
  RestConnection watch(port_);
  const RestAnswer head = watch
                              .Send(RenderRequest("GET /v1/events:watch?after_sequence=0",
                                                  {{"X-User-Id", "alice"}, {"Last-Event-ID", "1"}}))
                              .Receive();
  EXPECT_EQ(head.headers.at("content-type"), "text/event-stream");
  const std::string event = watch.NextEvent();
  ASSERT_THAT(event, StartsWith("id: 2\ndata: "));
  EXPECT_EQ(nlohmann::json::parse(event.substr(12)), Get("/v1/events").json()["events"][1]);
  ASSERT_TRUE(grpc_.Create("later").ok());
  EXPECT_THAT(watch.NextEvent(), StartsWith("id: 3\n"));
  EXPECT_EQ(Get("/v1/events:watch?after_sequence=9").outcome(), "400 CURSOR_AHEAD_OF_FEED");
}

TEST_F(Http, AWaitLastsAsLongAsTheCallerPrefers) {
  const std::string id =
      grpc_.Create("K", "amount: 1 currency: 'JPY' payment_method: 'pm_sandbox_unknown'")
          ->payment()
          .id();
  EXPECT_EQ(Summary(*http_.With("Prefer", "wait=1").Within(absl::Seconds(30)).Wait(id)),
            "PROCESSING 0");
}

TEST_F(Http, SigtermFinishesCallsInFlightAndEndsStreams) {
  RestConnection idle(port_);
  RestConnection watch(port_);
  ASSERT_EQ(
      watch.Send(RenderRequest("GET /v1/events:watch", {{"X-User-Id", "alice"}})).Receive().status,
      200);
  Sql holder = Holding("LOCK payments IN SHARE MODE");
  auto in_flight = std::async([&] { return Post("/v1/payments", R"({"amount": 5})"); });
  AwaitQueued(servers_[0], 1);
  servers_[0].program().process().Signal(SIGTERM);
  EXPECT_THAT(watch.NextEvent(),
              AllOf(StartsWith("event: problem\n"), HasSubstr("SERVER_DRAINING")));
  EXPECT_EQ(idle.Receive().status, 0);
  holder.Run("COMMIT");
  const RestAnswer answer = in_flight.get();
  EXPECT_EQ(answer.outcome(), "201");
  EXPECT_EQ(answer.headers.at("connection"), "close");
  EXPECT_EQ(servers_[0].program().process().Wait(), 0);
}

}  // namespace
}  // namespace oncepay::test
