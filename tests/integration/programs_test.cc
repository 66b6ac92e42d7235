// Starting, configuring and stopping oncepayd and oncepay-dev.

#include <future>
#include <regex>

#include "absl/strings/str_split.h"
#include "integration/fixture.h"
#include "support/stripe_fake.h"

namespace oncepay::test {
namespace {

using Programs = ServerTest;

TEST_F(Programs, ServingNeedsTheMigrationsOfThisBuild) {
  Schema empty;
  const auto run = [&](const Strings& arguments) {
    return RunProgram(Strings{"oncepayd"} + arguments + Strings{"--database-url", empty.url()});
  };
  EXPECT_THAT(run({"serve"}).err, HasSubstr("oncepayd migrate"));
  EXPECT_THAT(run({"keys", "list"}).err, HasSubstr("oncepayd migrate"));
  for (const Ran& ran : AtOnce(6, [&](int) { return run({"migrate"}); }))
    EXPECT_EQ(ran.exit_code, 0) << ran.err;
  Sql sql(empty.url());
  EXPECT_EQ(
      sql.Count("schema_migrations"),
      std::ranges::distance(std::filesystem::directory_iterator(ONCEPAY_SOURCE_DIR "/migrations")));
  sql.Run("INSERT INTO schema_migrations VALUES ('9999_of_a_later_release', '')");
  EXPECT_EQ(run({"keys", "list"}).exit_code, 0);
  sql.Run("UPDATE schema_migrations SET checksum = ''");
  EXPECT_THAT(run({"serve", "--migrate"}).err, HasSubstr("checksum"));
}

TEST_F(Programs, ADatabaseWithDataIsDistributedOnlyWhereThereIsCitus) {
  const Schema schema;
  Server server(schema.url());
  const auto pay_and_refund = [&](const std::string& key) {
    const Api api(server.address());
    const std::string id =
        api.Wait(api.Create(key, "amount: 9 payment_method: 'pm_sandbox_ok'")->payment().id())
            ->id();
    return api.AwaitRefund(api.Refund(key, id)->refund().id());
  };
  const pb::Refund before = pay_and_refund("before");
  ASSERT_EQ(server.Terminate(), 0);

  const bool has_citus = sql_.HasCitus();
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(Oncepayd({"migrate", "--citus", "--database-url", schema.url()}).err,
                HasSubstr(has_citus ? "up to date" : "CREATE EXTENSION citus"));
  }
  if (has_citus) {
    EXPECT_EQ(Sql(schema.url()).Count("pg_dist_partition WHERE pg_table_is_visible(logicalrelid)"),
              16);
  }
  server.Start();
  EXPECT_THAT(pay_and_refund("before"), Equals(before));
  EXPECT_EQ(pay_and_refund("after").amount(), 9);
  EXPECT_THAT(Api(server.address()).Events()->events(), SizeIs(8));
}

TEST_F(Programs, BadSettingsAreRefusedWithTheirCause) {
  Start();
  const std::vector<std::pair<Strings, std::string>> cases = {
      {{"--listen", servers_[0].address()}, "port is in use"},
      {{"--listen=127.0.0.1:0", "--admin-listen", servers_[0].address()}, "port is in use"},
      {{"--listen=50051"}, "HOST:PORT"},
      {{"--auth=trusted-header", "--listen=0.0.0.0:0"}, "--behind-proxy"},
      {{"--auth=xfcc", "--listen=:0"}, "--behind-proxy"},
      {{"--auth=xfcc", "--listen=127.0.0.1:0", "--http-listen=:0"}, "--behind-proxy"},
      {{"--listen=127.0.0.1:0", "--http-listen", servers_[0].address()}, "change --http-listen"},
      {{"--public-url=pay.example"}, "--public-url"},
      {{"--webhook-signing-key=hunter2"}, "32 characters"},
      {{"--webhook-allow=10.0.0.0/8", "--webhook-allow=intranet"}, "such as 10.0.0.0/8"},
      {{"--allowed-users", " "}, "--allowed-users"},
      {{"--auth=mtls"}, "--tls-client-ca"},
      {{"--auth=jwt"}, "--jwt-jwks"},
      {{"--auth=none"}, "--auth"},
      {{"--tls-cert=missing", "--tls-key=missing"}, "cannot read missing"},
      {{"--key-ttl=1w"}, "such as 2s"},
      {{"--key-ttl=0s"}, "--key-ttl"},
      {{"--max-amount=0"}, "--max-amount"},
      {{"--default-currency=XYZ"}, "ISO 4217"},
      {{"--processor=stripe"}, "--stripe-api-key"},
      {{"--stripe-url=http://stripe.example"}, "https"},
      {{"--config", WriteFile(ScratchPath("config"), "key_tll = 1h")}, "unknown setting key-tll"},
      {{"--config", WriteFile(ScratchPath("config"), "key-ttl = 1h\nkey-ttl = 2h")},
       "more than once"},
      {{"--database-url=postgres://u:hunter2@[/x"}, "not a libpq connection string"}};
  for (const auto& [flags, cause] : cases) {
    const Ran ran = Oncepayd(Strings{"serve"} + flags);
    EXPECT_NE(ran.exit_code, 0);
    EXPECT_THAT(ran.err, AllOf(HasSubstr(cause), Not(HasSubstr("hunter2"))));
  }
  EXPECT_THAT(RunProgram({"oncepayd", "serve"}).err, HasSubstr("--database-url"));
  EXPECT_THAT(RunProgram({"oncepayd", "serve"}, {"ONCEPAY_MAX_AMOUNT=lots"}).err,
              HasSubstr("ONCEPAY_MAX_AMOUNT"));
}

TEST_F(Programs, AConfigFileWhoseLinesEndInABareCarriageReturnIsReadWhole) {
  const std::string config =
      WriteFile(ScratchPath("config"), "# Limits\rmax-amount = 5 # Five\rkey-policy = optional\r");
  const Api api = Start({"--config", config});
  EXPECT_EQ(api.Create("", "amount: 5").outcome(), "OK");
  EXPECT_EQ(api.Create("", "amount: 6").outcome(), kInvalidField);
}

TEST_F(Programs, FlagsBeatVariablesWhichBeatAConfigFileAsPeopleSaveIt) {
  const std::string address = absl::StrCat("127.0.0.1:", FreePort());
  const std::string config = WriteFile(
      ScratchPath("config"),
      absl::StrCat("\xEF\xBB\xBF# Oncepay\r\n\r\n Database_URL = ", schema_.url(),
                   " \r\nmigrate = true\r\nAUTH = \"Trusted-Header\"\r\n",
                   "default-currency = eur\r\nmax-amount = 1\r\nkey-ttl = 1h\r\nlisten=", address,
                   "\r\n"));
  Background server({"oncepayd", "serve", "--key-ttl", " 3H "},
                    {"ONCEPAY_CONFIG=" + config, "ONCEPAY_MAX_AMOUNT= 999 ", "ONCEPAY_KEY_TTL=2h"});
  server.AwaitOutput("serving");
  const pb::CreatePaymentResponse created = *Api(address).Create("K");
  EXPECT_EQ(created.payment().currency(), "EUR");
  EXPECT_EQ(ToTime(created.key_expire_time()) - ToTime(created.payment().create_time()),
            absl::Hours(3));
  EXPECT_EQ(RunProgram({"oncepayd", "keys", "list", "--config", config}).exit_code, 0);
  EXPECT_EQ(RunProgram({"oncepayd", "migrate", "--database-url-file",
                        WriteFile(ScratchPath("url"), schema_.url() + "\r\n")})
                .exit_code,
            0);
}

TEST_F(Programs, SigtermFinishesCallsInFlightEndsWaitsAndExitsWithZero) {
  const Api api = Start({"--drain-delay=3s"});
  const std::string unknown =
      api.Create("first", "amount: 1 payment_method: 'pm_sandbox_unknown'")->payment().id();
  const auto watch = api.WatchFrom(1);
  watch->AwaitStart();
  auto wait = std::async([&] { return api.Wait(unknown); });

  servers_[0].program().process().Signal(SIGTERM);
  Await("the drain", [&] { return servers_[0].Admin("/readyz").status == 503; });
  EXPECT_EQ(servers_[0].Admin("/livez").status, 200);
  EXPECT_EQ(api.Order("during the delay").outcome(), "OK");
  Sql holder = Holding("LOCK payments IN SHARE MODE");
  auto in_flight = std::async([&] { return api.Create("in flight"); });
  AwaitQueued(servers_[0], 1);
  EXPECT_EQ(watch->End().outcome(), "UNAVAILABLE SERVER_DRAINING");
  holder.Run("COMMIT");
  EXPECT_EQ(in_flight.get().outcome(), "OK");
  EXPECT_EQ(wait.get().outcome(), "UNAVAILABLE SERVER_DRAINING");
  EXPECT_EQ(servers_[0].program().process().Wait(), 0);
}

TEST_F(Programs, GrpcurlNeedsNoProtoFilesAndPrintsErrorDetails) {
  Start({"--auth=api-key"});
  const std::string address = servers_[0].address();
  EXPECT_THAT(RunProgram({"grpcurl", "-plaintext", address, "list"}).out,
              HasSubstr("payments.v1.PaymentService"));
  EXPECT_THAT(RunProgram({"grpcurl", "-plaintext", address, "grpc.health.v1.Health/Check"}).out,
              HasSubstr("\"SERVING\""));
  EXPECT_THAT(
      RunProgram({"grpcurl", "-plaintext", address, "payments.v1.PaymentService/CreatePayment"})
          .err,
      HasSubstr(R"("reason": "CREDENTIAL_MISSING")"));
}

TEST_F(Programs, DevPrintsALineThatCreatesThenReplaysEvenAfterARestart) {
  const Strings command = {"oncepay-dev", "--data-dir", ScratchPath("with a space"), "--listen",
                           absl::StrCat("127.0.0.1:", FreePort())};
  std::string line;
  std::set<std::string> signing_keys;
  for (const bool restarted : {false, true}) {
    Background dev(command);
    dev.AwaitOutput("CreatePayment\n");
    const std::string output = dev.output();
    if (std::smatch found;
        !restarted && std::regex_search(output, found, std::regex(".*grpcurl.*")))
      line = found.str();
    const std::string answer = RunProgram({"sh", "-c", line}).out;
    EXPECT_THAT(answer, HasSubstr("pay_"));
    EXPECT_EQ(answer.find(R"("replayed": true)") != std::string::npos, restarted);
    std::smatch curl;
    ASSERT_TRUE(std::regex_search(output, curl, std::regex("\ncurl .*")));
    EXPECT_THAT(RunProgram({"sh", "-c", curl.str()}, {"no_proxy=*"}).out, HasSubstr("201 Created"));
    signing_keys.insert(ReadFile(command[2] + "/webhook-signing-key"));
    EXPECT_THAT(signing_keys, ElementsAre(SizeIs(65)));
    EXPECT_THAT(RunProgram(command).err, HasSubstr("another oncepay-dev"));
    dev.process().Signal(SIGINT);
    EXPECT_EQ(dev.process().Wait(), 0);
    EXPECT_FALSE(std::filesystem::exists(command[2] + "/postgres/postmaster.pid"));
  }
}

TEST_F(Programs, DevStartsAtOnceAfterItWasKilled) {
  const std::string data = ScratchPath("dev");
  const Strings command = {"oncepay-dev", "--data-dir", data, "--listen=127.0.0.1:0"};
  Background killed(command);
  killed.AwaitOutput("CreatePayment\n");
  // Its PostgreSQL is held up, as by a long checkpoint, until the next one has failed to start.
  const int postmaster = std::stoi(ReadFile(data + "/postgres/postmaster.pid"));
  Sql sql(absl::StrCat(
      "user=oncepay dbname=postgres host=",
      Strings(absl::StrSplit(ReadFile(data + "/postgres/postmaster.pid"), '\n')).at(4)));
  const int backend = std::stoi(sql.Value("SELECT pg_backend_pid()"));
  kill(backend, SIGSTOP);
  killed.process().Signal(SIGKILL);
  killed.process().Wait();
  Background next(command);
  Await("a failed start", [&] {
    return absl::StrContains(ReadFile(data + "/postgres.log"),
                             absl::StrCat("(PID ", postmaster, ")"));
  });
  kill(backend, SIGCONT);
  next.AwaitOutput("CreatePayment\n");
  next.process().Signal(SIGINT);
  EXPECT_EQ(next.process().Wait(), 0);
}

TEST_F(Programs, LoopbackIsNeverSentToAProxy) {
  std::atomic<int> proxied = 0;
  const HttpServer proxy([&](const HttpServer::Request&) {
    ++proxied;
    return HttpServer::Response{502};
  });
  std::atomic<bool> exported = false;
  const HttpServer collector([&](const HttpServer::Request&) {
    exported = true;
    return HttpServer::Response();
  });
  StripeFake stripe;
  const Strings variables = {"http_proxy=" + proxy.url(), "https_proxy=" + proxy.url(),
                             "no_proxy=", "NO_PROXY="};
  const Server server(
      schema_.url(),
      stripe.Flags() + Strings{"--otlp-endpoint", collector.url(), "--trace-ratio=1"}, variables);
  EXPECT_EQ(Summary(Api(server.address()).Pay("pm_card_visa")), "SUCCEEDED 1000");
  Await("the export", [&] { return exported.load(); });
  EXPECT_EQ(RunProgram({"oncepay", "--address", server.address(), "-H", "x-user-id: a", "payments",
                        "list"},
                       variables)
                .exit_code,
            0);
  EXPECT_EQ(proxied, 0);
}

}  // namespace
}  // namespace oncepay::test
