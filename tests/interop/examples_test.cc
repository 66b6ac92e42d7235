#include <future>

#include "absl/strings/ascii.h"
#include "interop/peers.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

class Examples : public ServerTest {
 protected:
  Examples() {
    Start({"--auth=api-key"});
    secret_ = absl::StripAsciiWhitespace(Oncepayd({"keys", "create", "--user=alice"}).out);
  }

  Ran RunClient(const Strings& command) const {
    return RunProgram(command,
                      {"ONCEPAY_ADDRESS=" + servers_[0].address(), "ONCEPAY_API_KEY=" + secret_,
                       "PATH=" ONCEPAY_BINARY_DIR "/bin:" + Variable("PATH")});
  }

  void ExpectTheTourThroughAnUnavailable(const Strings& command) {
    Sql holder = Holding("LOCK payments");
    auto running = std::async([&] { return RunClient(command); });
    Await("an UNAVAILABLE", [&] {
      return servers_[0].program().output().find("UNAVAILABLE") != std::string::npos ||
             running.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    holder.Run("COMMIT");
    const Ran ran = running.get();
    ASSERT_EQ(ran.exit_code, 0) << ran.err;
    ASSERT_EQ(sql_.Count("payments"), 1);
    const std::string id = sql_.Value("SELECT id FROM payments");
    EXPECT_EQ(
        ran.out,
        absl::StrCat(
            "created ", id, "\nreplayed ", id,
            "\nrefused IDEMPOTENCY_KEY_REUSED\nevent payment.created\nevent payment.succeeded\n"));
  }

  // The examples' watch has no deadline, so only a keepalive can end it.
  void ExpectASilentConnectionToBeNoticed(const Strings& command) {
    sql_.Run(R"(CREATE FUNCTION skip() RETURNS trigger AS 'BEGIN RETURN NULL; END' LANGUAGE plpgsql;
                CREATE TRIGGER never_sent BEFORE INSERT ON jobs FOR EACH ROW
                EXECUTE FUNCTION skip())");
    TcpProxy link(servers_[0].port());
    Background example(command, {absl::StrCat("ONCEPAY_ADDRESS=127.0.0.1:", link.port()),
                                 "ONCEPAY_API_KEY=" + secret_, "PYTHONUNBUFFERED=1"});
    example.AwaitOutput("event payment.created");
    link.Stall(true);
    example.AwaitOutput("UNAVAILABLE");
    EXPECT_NE(example.process().Wait(), 0);
  }

  std::string secret_;
};

TEST_F(Examples, Python) {
  ExpectTheTourThroughAnUnavailable(
      {Interop("python"), ONCEPAY_SOURCE_DIR "/client/examples/python/example.py"});
}

TEST_F(Examples, Node) {
  ExpectTheTourThroughAnUnavailable(
      {Interop("node"), ONCEPAY_SOURCE_DIR "/client/examples/node/example.ts"});
}

TEST_F(Examples, PythonNoticesASilentConnection) {
  ExpectASilentConnectionToBeNoticed(
      {Interop("python"), ONCEPAY_SOURCE_DIR "/client/examples/python/example.py"});
}

TEST_F(Examples, NodeNoticesASilentConnection) {
  ExpectASilentConnectionToBeNoticed(
      {Interop("node"), ONCEPAY_SOURCE_DIR "/client/examples/node/example.ts"});
}

TEST_F(Examples, Cpp) {
  const Ran ran = RunClient({"oncepay_example", servers_[0].address(), secret_});
  EXPECT_EQ(ran.out, "created " + sql_.Value("SELECT id FROM payments") + "\n");
}

TEST_F(Examples, TheCheckoutWalkThroughRunsAsWritten) {
  const std::string page = ReadFile(ONCEPAY_SOURCE_DIR "/docs/checkout.md");
  const std::string script = ScriptOf(page, [&](size_t at) {
    return at < page.find("## A retry after the key has expired")
               ? ""
               : "psql '" + schema_.url() +
                     "' -c 'UPDATE idempotency_keys SET expires_at = now()'\n";
  });
  const Ran ran = RunClient({"bash", "-euc", script});
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_THAT(ran.out,
              ::testing::ContainsRegex("card_declined.*exit code 1.*Ship order.*Ship the rest"
                                       ".*Replayed.*USED.*VOIDED"));
  EXPECT_THAT(ran.out,
              HasSubstr(sql_.Value("SELECT id FROM refunds") + ". (REFERENCE_ALREADY_USED)"));
  Await("the refund", [&] { return sql_.Count(kOwed) == 0; });
  EXPECT_EQ(sql_.Value("SELECT string_agg(concat_ws(' ', status, amount, captured_amount, "
                       "refunded_amount), ', ' ORDER BY created_at) FROM payments"),
            "FAILED 5000 0 0, SUCCEEDED 5000 4200 1000, CANCELED 2000 0 0, SUCCEEDED 800 800 0");
  // One capture, two refused ones and a cancel reached the processor.
  const auto events =
      *Api(servers_[0].address()).With("authorization", "Bearer " + secret_).Events();
  EXPECT_EQ(std::ranges::count(events.events(), "payment.processing", &pb::Event::type), 4);
}

TEST(Tutorial, TheFailoverPageRunsAsWrittenAgainstTheDevServer) {
  const std::string home = ScratchPath("home");
  const std::string address = absl::StrCat("127.0.0.1:", FreePort());
  Background dev(
      {"oncepay-dev", "--data-dir", home + "/.local/share/oncepay/dev", "--listen", address});
  dev.AwaitOutput("CreatePayment\n");
  const std::string output = dev.output();
  const size_t key = output.find("opk_");
  const Ran ran = RunProgram(
      {"timeout", "90", "bash", "-euc", ScriptOf(ReadFile(ONCEPAY_SOURCE_DIR "/docs/failover.md"))},
      {"HOME=" + home, "ONCEPAY_ADDRESS=" + address,
       "ONCEPAY_API_KEY=" + output.substr(key, output.find('\n', key) - key),
       "PATH=" ONCEPAY_BINARY_DIR "/bin:" + Variable("PATH")});
  EXPECT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_THAT(ran.out, ::testing::ContainsRegex(
                           "SUCCEEDED.*FAILED sandbox [a-z0-9_]+ insufficient_funds.*CHOSEN backup"
                           ".*FAILED.*NEVER_RETRY.*SUCCEEDED.*CHOSEN backup.*RELEASED sandbox"
                           ".*EUR +50.00"));
  dev.process().Signal(SIGINT);
  EXPECT_EQ(dev.process().Wait(), 0);
}

}  // namespace
}  // namespace oncepay::test
