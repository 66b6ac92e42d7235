// The example shop and docs/authentication.md, with curl for a browser.

#include <regex>

#include "absl/strings/ascii.h"
#include "interop/peers.h"

namespace oncepay::test {
namespace {

class Shop : public ServerTest {
 protected:
  Shop() {
    const Server& server =
        servers_.emplace_back(schema_.url(), Strings{"--auth=api-key"}, kWebhooksToLoopback);
    environment_ = {
        absl::StrCat("ONCEPAY_URL=http://127.0.0.1:", server.http_port()),
        "ONCEPAY_ADDRESS=" + server.address(),
        absl::StrCat("ONCEPAY_API_KEY=",
                     absl::StripAsciiWhitespace(Oncepayd({"keys", "create", "--user=shop"}).out)),
        "PATH=" ONCEPAY_BINARY_DIR "/bin:" + Variable("PATH")};
  }

  // The page that it ends on, and then that page's URL.
  static std::string Browse(const Strings& arguments) {
    return RunProgram(Strings{"curl", "-sSL", "--noproxy", "*", "-w", "\nat %{url_effective}"} +
                      arguments)
        .out;
  }
  static std::string Find(const std::string& page, const std::string& pattern) {
    std::smatch match;
    EXPECT_TRUE(std::regex_search(page, match, std::regex(pattern))) << page;
    return match[1];
  }

  // Starts the shop, and returns its URL.
  std::string Open() {
    shop_.reset();
    shop_ = std::make_unique<Background>(
        Strings{Interop("node"), ONCEPAY_SOURCE_DIR "/client/examples/node/shop.ts"},
        environment_ + Strings{absl::StrCat("PORT=", port_)});
    shop_->AwaitOutput("Open ");
    return absl::StrCat("http://127.0.0.1:", port_);
  }

  const int port_ = FreePort();
  Strings environment_;
  std::unique_ptr<Background> shop_;
};

TEST_F(Shop, APayerFailsThenAuthenticatesAndTheOrderShipsOnce) {
  const std::string url = Open();
  std::string page = Browse({url});
  const std::string order = Find(page, R"re(name="order" value="(.*?)")re");
  for (const char* result : {"result=fail", "result=approve"}) {
    const Strings pay = {url + "/pay", "-d",
                         "card=pm_sandbox_3ds&order=" + order +
                             "&attempt=" + Find(page, R"re(name="attempt" value="(.*?)")re")};
    const std::string bank = Browse(pay);
    EXPECT_THAT(bank, HasSubstr("Pay 12.00 EUR?"));
    EXPECT_EQ(Browse(pay), bank) << "a second click";
    EXPECT_THAT(shop_->output(), Not(HasSubstr("Ship")));
    page = Browse({Find(bank, "\nat (.*)"), "-d", result});
  }
  EXPECT_THAT(page, HasSubstr(order + " is paid"));
  shop_->AwaitOutput("Ship \"" + order);
  EXPECT_EQ(sql_.Value("SELECT string_agg(status::text, ' ' ORDER BY created_at) FROM payments"),
            "FAILED SUCCEEDED");
}

TEST_F(Shop, ASlowChargeLeavesThePayerWhereAReloadCanStillLeadToTheBank) {
  const std::string url = Open();
  const Strings pay = {url + "/pay", "-d", "card=pm_sandbox_unknown&order=tea-1&attempt=1"};
  const std::string page = Browse(pay);
  EXPECT_THAT(page, HasSubstr("Waiting for your bank"));
  EXPECT_EQ(Find(page, "\nat (.*)"), url + "/pay");
}

TEST_F(Shop, ARestartDaysLaterKeepsItsOneEndpointAndStillChecksSignatures) {
  Open();
  ExpireKeys();
  Open();
  const std::string endpoint = sql_.Value("SELECT id FROM webhook_endpoints");
  ASSERT_EQ(RunProgram({"oncepay", "webhooks", "pause", endpoint}, environment_).exit_code, 0);
  ExpireKeys();
  const std::string url = Open();
  Browse({url + "/webhook", "-d", R"({"data": {"payment": {"reference": "tea-unsigned"}}})"});
  Browse({url + "/pay", "-d", "card=pm_sandbox_ok&order=tea-1&attempt=1"});
  shop_->AwaitOutput("Ship \"tea-1");
  EXPECT_THAT(shop_->output(), Not(HasSubstr("tea-unsigned")));
  EXPECT_EQ(sql_.Count("webhook_endpoints"), 1);
  EXPECT_THAT(RunProgram({"oncepay", "webhooks", "list"}, environment_).out,
              ::testing::ContainsRegex(endpoint + " +ACTIVE"));
}

TEST_F(Shop, ItsEndpointShowsTheKeyThatMadeIt) {
  Open();
  EXPECT_THAT(RunProgram({"oncepay", "webhooks", "list"}, environment_).out,
              ::testing::ContainsRegex("ACTOR.* key_"));
}

TEST_F(Shop, ThePagesOnAuthenticationAndDisputesRunAsWritten) {
  const auto follow = [&](const std::string& name) {
    const Ran ran = RunProgram(
        {"bash", "-euc", ScriptOf(ReadFile(ONCEPAY_SOURCE_DIR "/docs/" + name))}, environment_);
    EXPECT_EQ(ran.exit_code, 0) << ran.err;
    return ran.out;
  };
  EXPECT_THAT(
      follow("authentication.md"),
      ::testing::ContainsRegex("REQUIRES_ACTION.*shop.example/"
                               "return.payment_id=pay_.*SUCCEEDED.*authentication_required"));
  EXPECT_THAT(
      follow("disputes.md"),
      ::testing::ContainsRegex("OPEN +chargeback.*AMOUNT_EXCEEDS_AVAILABLE.*WON.*SUCCEEDED"));
}

}  // namespace
}  // namespace oncepay::test
