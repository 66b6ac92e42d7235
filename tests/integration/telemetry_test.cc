

#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "integration/fixture.h"
#include "support/http_server.h"
#include "support/receiver.h"
#include "support/stripe_fake.h"

namespace oncepay::test {
namespace {

using Telemetry = ServerTest;

constexpr const char* kTraceId = "0af7651916cd43dd8448eb211c80319c";
constexpr const char* kParentId = "b7ad6b7169203331";

Api Traced(const Api& api) {
  return api.With("traceparent", absl::StrCat("00-", kTraceId, "-", kParentId, "-01"));
}

TEST_F(Telemetry, MetricsCountWhatHappenedAndHoldNoCallersText) {
  const Api api = Start().As("a-user");
  for (const char* request : {"amount: 1", "amount: 1", "amount: 1", "amount: 2"})
    api.Create("a-key", request);
  const Server& server = servers_[0];
  EXPECT_EQ(server.Metric(R"(oncepay_calls_total{code="OK",method="CreatePayment"})"), 3);
  EXPECT_EQ(server.Metric(R"(oncepay_call_duration_seconds_count{method="CreatePayment"})"), 4);
  EXPECT_EQ(server.Metric(R"(oncepay_mutations_total{outcome="created"})"), 1);
  EXPECT_EQ(server.Metric(R"(oncepay_mutations_total{outcome="replayed"})"), 2);
  EXPECT_EQ(server.Metric(R"(oncepay_mutations_total{outcome="reused"})"), 1);
  EXPECT_EQ(server.Metric("oncepay_batch_size_sum"), 4);
  EXPECT_EQ(server.Metric("oncepay_queue_depth"), 0);
  EXPECT_EQ(server.Metric("oncepay_database_up"), 1);
  const std::string metrics = server.Admin("/metrics").body;
  EXPECT_THAT(metrics, AllOf(Not(HasSubstr("a-user")), Not(HasSubstr("a-key"))));
}

TEST_F(Telemetry, EveryMetricThatAnAlertOrTheDashboardReadsExists) {
  StripeFake stripe;
  Receiver receiver;
  const Server& server = servers_.emplace_back(schema_.url(), stripe.Flags(), kWebhooksToLoopback);
  const Api api(server.address());
  ASSERT_TRUE(api.Call(&pb::WebhookService::Stub::CreateWebhookEndpoint,
                       "url: '" + receiver.url() + "'", "K")
                  .ok());
  api.Pay("pm_card_visa");

  std::string queries = ReadFile(ONCEPAY_SOURCE_DIR "/packaging/alerts.yml");
  const auto dashboard =
      nlohmann::json::parse(ReadFile(ONCEPAY_SOURCE_DIR "/packaging/grafana.json"));
  for (const auto& panel : dashboard.at("panels")) {
    for (const auto& target : panel.at("targets"))
      absl::StrAppend(&queries, "\n", target.at("expr").get<std::string>());
  }
  for (const std::string_view word : absl::StrSplit(queries, absl::ByAnyChar(" (){[\n"))) {
    if (!word.starts_with("oncepay_")) continue;
    Await(std::string(word), [&] {
      return absl::StrContains(server.Admin("/metrics").body,
                               absl::StrCat("# TYPE ", absl::StripSuffix(word, "_bucket"), " "));
    });
  }
}

TEST_F(Telemetry, LogsAreJsonWithRequestAndTraceIds) {
  const std::string user = R"(a"b\c)";
  const auto refused = Traced(Start().As(user)).Create("K", "amount: 0");
  const std::string request_id = refused.trailers.find("x-request-id")->second;
  ASSERT_EQ(servers_[0].Terminate(), 0);
  const std::string output = servers_[0].program().output();
  nlohmann::json call;
  for (const std::string_view line : absl::StrSplit(output, '\n', absl::SkipEmpty())) {
    if (const auto entry = nlohmann::json::parse(line); entry.value("request_id", "") == request_id)
      call = entry;
  }
  EXPECT_EQ(call["trace_id"], kTraceId);
  EXPECT_EQ(call["user"], user);
  EXPECT_EQ(call["reason"], "INVALID_FIELD");
}

class Spans : public ServerTest {
 protected:
  std::string AwaitExport() const {
    Await("the export", [&] { return std::filesystem::exists(exported_); });
    return ReadFile(exported_);
  }
  void ExpectAttributes(const std::map<std::string, std::string>& attributes) const {
    const std::string spans = AwaitExport();
    // An attribute's name, four bytes of framing, and its value.
    for (const auto& [name, value] : attributes)
      EXPECT_THAT(spans.substr(spans.find(name) + name.size() + 4), StartsWith(value)) << name;
  }

  const std::string exported_ = ScratchPath("spans");
  const HttpServer collector_{[this](const HttpServer::Request& request) {
    WriteFile(exported_, request.path + request.body);
    return HttpServer::Response();
  }};
  const Api api_ =
      Traced(Api(servers_
                     .emplace_back(schema_.url(), Strings{"--otlp-endpoint", collector_.url()},
                                   Strings{"OTEL_SERVICE_NAME=till"})
                     .address()));
};

TEST_F(Spans, ContinueTheCallersTrace) {
  ASSERT_TRUE(api_.Create("a-raw-key").ok());
  EXPECT_THAT(absl::BytesToHexString(AwaitExport()),
              AllOf(HasSubstr(kTraceId), HasSubstr(kParentId)));
  EXPECT_THAT(AwaitExport(),
              AllOf(StartsWith("/v1/traces"), HasSubstr("payments.v1.PaymentService/CreatePayment"),
                    Not(HasSubstr("a-raw-key"))));
  ExpectAttributes({{"service.name", "till"},
                    {"rpc.system.name", "grpc"},
                    {"rpc.response.status_code", "OK"},
                    {"rpc.method", "payments.v1.PaymentService/CreatePayment"}});
  EXPECT_EQ(servers_[0].Terminate(), 0);
}

TEST_F(Spans, OverHttpHaveHttpsAttributesAndNoQuery) {
  ASSERT_FALSE(api_.OverHttp(servers_[0].http_port()).WaitPastAction("pay_1").ok());
  EXPECT_THAT(AwaitExport(), AllOf(HasSubstr("GET /v1/payments/{id}:wait"), Not(HasSubstr("rpc.")),
                                   Not(HasSubstr("past_action")), Not(HasSubstr("error.type"))));
  ExpectAttributes({{"http.request.method", "GET"},
                    {"http.route", "/v1/payments/{id}:wait"},
                    {"url.path", "/v1/payments/pay_1:wait"},
                    {"url.scheme", "http"}});
  // The number 404, in Protobuf's encoding.
  EXPECT_THAT(AwaitExport(), HasSubstr("http.response.status_code\x12\x03\x18\x94\x03"));
}

}  // namespace
}  // namespace oncepay::test
