// HTTP and webhooks as other people's programs see them.

#include "absl/strings/ascii.h"
#include "interop/peers.h"
#include "support/certificates.h"

namespace oncepay::test {
namespace {

using Stub = pb::WebhookService::Stub;
const std::string kClient = ONCEPAY_SOURCE_DIR "/tests/interop/openapi_client";

class Outsiders : public ServerTest {
 protected:
  Api StartSending(const Strings& flags = {}) {
    return Api(servers_.emplace_back(schema_.url(), flags, kWebhooksToLoopback).address());
  }
  std::string Url() const { return absl::StrCat("http://127.0.0.1:", servers_[0].http_port()); }

  static void ExpectSuccess(const std::string& tool, const Strings& arguments) {
    const Ran ran =
        RunProgram(Strings{Interop("node"), kClient + "/node_modules/.bin/" + tool} + arguments,
                   {"REDOCLY_TELEMETRY=off", "REDOCLY_SUPPRESS_UPDATE_NOTICE=true"});
    EXPECT_EQ(ran.exit_code, 0) << ran.out << ran.err;
  }

  Ran FollowPage(const std::string& name) {
    StartSending({"--auth=api-key"});
    const std::string secret(
        absl::StripAsciiWhitespace(Oncepayd({"keys", "create", "--user=alice"}).out));
    return RunProgram(
        {"timeout", "60", "bash", "-euc",
         "cd '" ONCEPAY_SOURCE_DIR "'; trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n" +
             ScriptOf(ReadFile(ONCEPAY_SOURCE_DIR "/docs/" + name))},
        {"ONCEPAY_ADDRESS=" + servers_[0].address(), "ONCEPAY_URL=" + Url(),
         "ONCEPAY_API_KEY=" + secret, "ONCEPAY_DATABASE_URL=" + schema_.url(), "SHOP=alice",
         absl::StrCat("PORT=", FreePort()), "no_proxy=*",
         "PATH=" ONCEPAY_BINARY_DIR "/bin:" + Interop("") + ":" + Variable("PATH")});
  }
};

TEST_F(Outsiders, TheOpenApiDocumentPassesALinterAndGivesAClientThatWorks) {
  StartSending({"--public-url=https://pay.example/"});
  nlohmann::json served = RestConnection(servers_[0].http_port())
                              .Send(RenderRequest("GET /openapi.json", {}))
                              .Receive()
                              .json();
  EXPECT_EQ(std::exchange(served["servers"][0]["url"], "/"), "https://pay.example");
  const std::string document = ONCEPAY_BINARY_DIR "/openapi.json";
  EXPECT_EQ(served, nlohmann::json::parse(ReadFile(document)));

  ExpectSuccess("redocly", {"lint", "--extends=recommended-strict", "--skip-rule=info-license",
                            "--skip-rule=info-license-strict", document});
  ExpectSuccess("openapi-typescript", {document, "--output", kClient + "/generated/api.ts"});
  ExpectSuccess("tsc", {"--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext",
                        "--typeRoots", kClient + "/node_modules/@types", kClient + "/tour.ts"});
  const Ran ran = RunProgram({Interop("node"), kClient + "/tour.ts", Url()});
  EXPECT_EQ(ran.exit_code, 0) << ran.err;
}

TEST_F(Outsiders, EveryPathOfTheDocumentReachesAHandler) {
  StartSending();
  const nlohmann::json document =
      nlohmann::json::parse(ReadFile(ONCEPAY_BINARY_DIR "/openapi.json"));
  ASSERT_GE(document["paths"].size(), 20);
  for (const auto& [path, methods] : document["paths"].items()) {
    for (const auto& [method, operation] : methods.items()) {
      const std::string line = absl::StrCat(absl::AsciiStrToUpper(method), " ", path);
      EXPECT_EQ(RestConnection(servers_[0].http_port())
                    .Send(RenderRequest(line, {{"Content-Type", "application/json"}}))
                    .Receive()
                    .outcome(),
                "401 CREDENTIAL_MISSING")
          << line;
    }
  }
}

TEST_F(Outsiders, AStockVerifierTakesBothSecretsForADayAfterARotation) {
  const Api api = StartSending();
  const std::string port = absl::StrCat(FreePort());
  const auto created =
      *api.Call(&Stub::CreateWebhookEndpoint,
                "url: 'http://127.0.0.1:" + port + "' event_types: 'payment.succeeded'", "K");
  const std::string id = "id: '" + created.endpoint().id() + "'";
  const auto rotated = *api.Call(&Stub::RotateWebhookSecret, id, "K");
  EXPECT_EQ(absl::ToInt64Hours(ToTime(rotated.endpoint().previous_secret_expire_time()) -
                               ToTime(created.endpoint().create_time())),
            24);
  int payments = 0;
  const auto verifies = [&](const std::string& secret) {
    Background receiver({Interop("node"), ONCEPAY_SOURCE_DIR "/client/examples/node/receiver.ts"},
                        {"WEBHOOK_SECRET=" + secret, "PORT=" + port});
    receiver.AwaitOutput("Listening");
    api.Pay("pm_sandbox_ok", absl::StrCat("amount: 1 reference: '注文-", ++payments, "'"));
    pb::WebhookEndpoint endpoint;
    Await("an answer", [&] {
      endpoint = *api.Call(&Stub::GetWebhookEndpoint, id);
      return endpoint.delivered_sequence() == int64_t{2} * payments ||
             endpoint.last_error() == "The receiver answered 401.";
    });
    return receiver.output().find(absl::StrCat("Ship 注文-", payments)) != std::string::npos;
  };
  EXPECT_TRUE(verifies(created.secret()));
  EXPECT_TRUE(verifies(rotated.secret()));
  sql_.Run(
      "UPDATE webhook_endpoints SET previous_secret_expires_at = now(), version = version + 1; "
      "DELETE FROM jobs");
  EXPECT_TRUE(verifies(rotated.secret()));
  EXPECT_FALSE(verifies(created.secret()));
}

TEST_F(Outsiders, AReceiversCertificateIsChecked) {
  const Certificate authority = NewAuthority();
  const Certificate own = Issue(authority, "IP:127.0.0.1");
  const std::string port = absl::StrCat(FreePort());
  Background receiver({Interop("node"), "-e", R"(
    const [cert, key] = process.argv.slice(1, 3).map((path) => fs.readFileSync(path));
    https.createServer({ cert, key }, (request, response) => response.end())
      .listen(process.argv[3], "127.0.0.1", () => console.log("Listening"));)",
                       own.cert, own.key, port});
  receiver.AwaitOutput("Listening");
  const Api api = StartSending();
  ASSERT_TRUE(
      api.Call(&Stub::CreateWebhookEndpoint, "url: 'https://127.0.0.1:" + port + "'", "K").ok());
  ASSERT_TRUE(api.Create("K").ok());
  Await("the refusal",
        [&] { return sql_.Count("webhook_endpoints WHERE last_error LIKE '%certificate%'") == 1; });
  servers_[0].Kill();
  StartSending({"--webhook-ca", authority.cert});
  Await("the delivery",
        [&] { return sql_.Count("webhook_endpoints WHERE delivered_sequence = 1") == 1; });
}

TEST_F(Outsiders, TheHttpPageRunsAsWritten) {
  const Ran ran = FollowPage("http.md");
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_THAT(ran.out,
              ::testing::ContainsRegex(
                  "201 Created.*201 Created.*X-Idempotent-Replayed: true.*PAYMENT_STATUS_SUCCEEDED"
                  ".*422 Unprocessable.*INVALID_FIELD.*id: 2\ndata: "));
  EXPECT_EQ(sql_.Count("payments"), 1);
}

TEST_F(Outsiders, TheSupportPageRunsAsWritten) {
  const Ran ran = FollowPage("support.md");
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_THAT(ran.out,
              ::testing::ContainsRegex("Help desk.*Total: 2.*refund.succeeded .* key_[0-9a-f]+ "
                                       "+Charged twice.*2 redacted, 0 left"));
  EXPECT_EQ(sql_.Count("payments WHERE customer = '' AND captured_amount > 0"), 2);
}

TEST_F(Outsiders, TheFinancePageRunsAsWritten) {
  const Ran ran = FollowPage("finance.md");
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_THAT(ran.out, ::testing::ContainsRegex(
                           "EUR +120.00 +20.00 +0.00 +3.60 +96.40.*Lines: .*id,created,kind"));
  EXPECT_THAT(ran.err, HasSubstr("No discrepancy."));
}

TEST_F(Outsiders, TheWebhooksPageRunsAsWritten) {
  const Ran ran = FollowPage("webhooks.md");
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_THAT(
      ran.out,
      ::testing::ContainsRegex(
          "Ship order-.*PAUSED.*ACTIVE.*Already handled payment.succeeded.*Secret: whsec_"));
  EXPECT_EQ(sql_.Count("webhook_endpoints"), 0);
}

}  // namespace
}  // namespace oncepay::test
