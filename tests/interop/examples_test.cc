#include <future>

#include "absl/strings/ascii.h"
#include "interop/peers.h"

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

TEST_F(Examples, Cpp) {
  const Ran ran = RunClient({"oncepay_example", servers_[0].address(), secret_});
  EXPECT_EQ(ran.out, "created " + sql_.Value("SELECT id FROM payments") + "\n");
}

TEST_F(Examples, TheCheckoutWalkThroughRunsAsWritten) {
  const std::string page = ReadFile(ONCEPAY_SOURCE_DIR "/docs/checkout.md");
  std::string script;
  for (size_t at = 0; (at = page.find("```sh\n", at)) != std::string::npos;) {
    at += 6;
    script += page.substr(at, page.find("```", at) - at);
  }
  const Ran ran = RunClient({"bash", "-euo", "pipefail", "-c", script});
  ASSERT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_THAT(ran.out, ::testing::ContainsRegex("AUTHORIZED.*SUCCEEDED.*Replayed.*USED.*VOIDED"));
  Await("the refund", [&] { return sql_.Count("operations") == 0; });
  EXPECT_EQ(sql_.Value("SELECT string_agg(concat_ws(' ', amount, captured_amount, "
                       "refunded_amount), ',') FROM payments"),
            "5000 4200 1000");
}

}  // namespace
}  // namespace oncepay::test
