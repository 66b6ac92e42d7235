// The example shop, and the pages of the docs that need the HTTP port.

#include <regex>

#include "absl/strings/ascii.h"
#include "interop/peers.h"
#include "support/adyen_fake.h"
#include "support/stripe_fake.h"

namespace oncepay::test {
namespace {

class Shop : public ServerTest {
 protected:
  ~Shop() override { adyen_.SendWebhooksTo({}, ""); }

  void Serve(const Strings& flags = {}) {
    const Server& server = servers_.emplace_back(schema_.url(), Strings{"--auth=api-key"} + flags,
                                                 kWebhooksToLoopback);
    environment_ = {
        absl::StrCat("ONCEPAY_URL=http://127.0.0.1:", server.http_port()),
        "ONCEPAY_ADDRESS=" + server.address(),
        absl::StrCat("ONCEPAY_API_KEY=",
                     absl::StripAsciiWhitespace(Oncepayd({"keys", "create", "--user=shop"}).out)),
        "PATH=" ONCEPAY_BINARY_DIR "/bin:" + Variable("PATH")};
  }

  void PlayInBrowser(const std::string& declined, const std::string& unrenewable) {
    if (Variable("ONCEPAY_DEBIAN_DIR").empty()) GTEST_SKIP() << "needs Debian's packages";
    const Ran ran = RunProgram(
        {Interop("node"), std::string(ONCEPAY_SOURCE_DIR) + "/tests/interop/browser/shop.js",
         Open(), declined, unrenewable},
        {"ONCEPAY_DEBIAN_DIR=" + Variable("ONCEPAY_DEBIAN_DIR")});
    ASSERT_EQ(ran.out, "Paid\nNot paid: we need another card\nCard saved\nPaid\n")
        << ran.err << shop_->output();
    Await("the old card to go", [&] {
      return sql_.Count("saved_methods WHERE payer IS NULL") == 1 &&
             sql_.Count("jobs WHERE kind = 'method'") == 0;
    });
    Await("every delivery", [&] {
      return sql_.Count("webhook_endpoints WHERE delivered_sequence = (SELECT count(*) FROM " +
                        kAllEvents + ")") == 1;
    });
    EXPECT_THAT(shop_->output(), ::testing::MatchesRegex("Open [^\n]*\n(Ship [^\n]*\n){2}"));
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

  StripeFake stripe_;
  AdyenFake adyen_;
  const int port_ = FreePort();
  Strings environment_;
  std::unique_ptr<Background> shop_;
};

TEST_F(Shop, AMemberJoinsReplacesTheirCardAndRenewsAtTheSandbox) {
  Serve();
  PlayInBrowser("pm_sandbox_declined", "pm_sandbox_renewal_fails");
}

TEST_F(Shop, AMemberJoinsReplacesTheirCardAndRenewsAtStripe) {
  Serve(stripe_.Flags());
  PlayInBrowser("pm_card_visa_chargeDeclined", "pm_card_renewalFails");
}

TEST_F(Shop, AMemberJoinsReplacesTheirCardAndRenewsAtAdyen) {
  Serve(adyen_.Flags());
  adyen_.SendWebhooksTo({servers_[0].http_port()}, "/processors/adyen/events");
  PlayInBrowser("adyen_refused_2", "adyen_renewal_fails");
}

TEST_F(Shop, ASecondClickLeadsToTheSamePageAndACardThatMayNotBeRetriedIsForgotten) {
  Serve();
  const std::string url = Open();
  const Strings join = {url + "/join", "-d", "order=tea-1"};
  const std::string page = Browse(join);
  EXPECT_EQ(Browse(join), page);
  Browse({Find(page, "\nat (.*)"), "-d", "result=approve"});
  sql_.Run("UPDATE saved_methods SET token = 'pm_sandbox_insufficient_funds'");
  EXPECT_THAT(Browse({url + "/renew", "-d", "order=tea-2"}), HasSubstr("try again tomorrow"));
  sql_.Run("UPDATE saved_methods SET token = 'pm_sandbox_stolen'");
  EXPECT_THAT(Browse({url + "/renew", "-d", "order=tea-3"}), HasSubstr("we need another card"));
  Await("the card to go", [&] { return sql_.Count("saved_methods WHERE payer IS NULL") == 1; });
}

TEST_F(Shop, ARestartDaysLaterKeepsItsOneEndpointAndStillChecksSignatures) {
  Serve();
  Open();
  ExpireKeys();
  Open();
  const std::string endpoint = sql_.Value("SELECT id FROM webhook_endpoints");
  ASSERT_EQ(RunProgram({"oncepay", "webhooks", "pause", endpoint}, environment_).exit_code, 0);
  ExpireKeys();
  const std::string url = Open();
  Browse({url + "/webhook", "-d", R"({"data": {"payment": {"reference": "tea-unsigned"}}})"});
  Browse({Find(Browse({url + "/join", "-d", "order=tea-1"}), "\nat (.*)"), "-d", "result=approve"});
  shop_->AwaitOutput("Ship \"tea-1");
  EXPECT_THAT(shop_->output(), Not(HasSubstr("tea-unsigned")));
  EXPECT_EQ(sql_.Count("webhook_endpoints"), 1);
  EXPECT_THAT(RunProgram({"oncepay", "webhooks", "list"}, environment_).out,
              ::testing::ContainsRegex(endpoint + " +ACTIVE"));
}

TEST_F(Shop, ItsEndpointShowsTheKeyThatMadeIt) {
  Serve();
  Open();
  EXPECT_THAT(RunProgram({"oncepay", "webhooks", "list"}, environment_).out,
              ::testing::ContainsRegex("ACTOR.* key_"));
}

TEST_F(Shop, ThePagesOnCardsAuthenticationAndDisputesRunAsWritten) {
  Serve();
  const auto follow = [&](const std::string& name) {
    const Ran ran = RunProgram(
        {"bash", "-euc", ScriptOf(ReadFile(ONCEPAY_SOURCE_DIR "/docs/" + name))}, environment_);
    EXPECT_EQ(ran.exit_code, 0) << ran.err;
    return ran.out;
  };
  EXPECT_THAT(
      follow("cards.md"),
      ::testing::ContainsRegex("/sandbox/pay/.*shop.example/"
                               "return.payment_id=pay_.*SUCCEEDED.*spm_.*visa 4242.*SUCCEEDED"));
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
