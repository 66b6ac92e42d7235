// The console, in a real browser. The scenarios are in browser/.

#include <regex>

#include "absl/strings/ascii.h"
#include "interop/peers.h"

namespace oncepay::test {
namespace {

class Console : public DebianTest {
 protected:
  static std::string Script(std::string_view name) {
    return absl::StrCat(ONCEPAY_SOURCE_DIR "/tests/interop/browser/", name, ".js");
  }

  void Play(std::string_view script, const std::string& scenario, const std::string& link) const {
    const Ran ran = RunProgram({Interop("node"), Script(script), scenario},
                               {"CONSOLE_LINK=" + link, "ONCEPAY_DATABASE_URL=" + schema_.url(),
                                "ONCEPAY_DEBIAN_DIR=" + Variable("ONCEPAY_DEBIAN_DIR"),
                                "PATH=" ONCEPAY_BINARY_DIR "/bin:" + Variable("PATH")});
    EXPECT_EQ(ran.exit_code, 0) << ran.out << ran.err;
  }

  void PlayOnDemo(const std::string& scenario) const {
    Background demo({"oncepay-dev", "--demo", "--data-dir", ScratchPath("demo"),
                     "--listen=127.0.0.1:0", "--http-listen=127.0.0.1:0"});
    demo.AwaitOutput("Console:");
    const std::string output = demo.output();
    std::smatch link;
    ASSERT_TRUE(std::regex_search(output, link, std::regex(R"(Console: +(\S+))")));
    Play("console_demo", scenario, link[1]);
  }

  std::string Home() const {
    return absl::StrCat("http://127.0.0.1:", servers_[0].http_port(), "/console/");
  }

  std::string Link() const {
    const Ran key = Oncepayd({"keys", "create", "--user=alice", "--label", "=2+2<b>bold</b>"});
    return absl::StrCat(Home(), "#key=", absl::StripAsciiWhitespace(key.out));
  }

  void PlayAsSupport(const std::string& scenario) {
    Start({"--auth=api-key"});
    Play("console_payments", scenario, Link());
  }

  // The provider needs the server's port, so the server starts while the provider is away.
  void PlayAsStaff(const std::string& scenario) {
    const std::string issuer = absl::StrCat("http://127.0.0.1:", FreePort());
    Start({"--auth=api-key", "--console-issuer", issuer, "--console-client-id=console"});
    Background provider({Interop("node"), Script("provider"), issuer, Home()});
    provider.AwaitOutput("Listening");
    Await("the server to find the provider", [&] {
      return absl::StrContains(RestConnection(servers_[0].http_port())
                                   .Send(RenderRequest("GET /console/", {}))
                                   .Receive()
                                   .body,
                               issuer + "/token");
    });
    Play("console_staff", scenario, Link());
    EXPECT_THAT(servers_[0].program().output(),
                AllOf(Not(HasSubstr("eyJ")), Not(HasSubstr("opk_"))));
  }
};

TEST_F(Console, EveryPageOfTheDemoIsFullAndAccessibleOnADeskAndOnAPhone) { PlayOnDemo("tour"); }
TEST_F(Console, OneBoxFindsAnythingAndViewsKeepTheirUrls) { PlayOnDemo("finding"); }
TEST_F(Console, OperatorsAndDevelopersActAndAreAudited) { PlayOnDemo("operating"); }

TEST_F(Console, ASecondClickAReloadAndALostAnswerEachGiveOneRefund) {
  PlayAsSupport("refundingOnce");
}
TEST_F(Console, AmountsAreReadAsMeantAndShownBackFirst) { PlayAsSupport("typingAmounts"); }
TEST_F(Console, MarkupAndFormulasStayTextOnPagesAndInDownloads) { PlayAsSupport("keepingText"); }
TEST_F(Console, SupportCanDoWhatTheApiCan) { PlayAsSupport("acting"); }
TEST_F(Console, ItWorksByKeyboardAndRecoversFromAnError) { PlayAsSupport("usingKeyboard"); }

TEST_F(Console, APersonSignsInActsUnderTheirNameAndIsRefusedWhatIsNotTheirs) {
  PlayAsStaff("signingIn");
}
TEST_F(Console, ATokenForAnotherClientOrAnUnverifiedAddressIsRefused) {
  PlayAsStaff("refusingTokens");
}
TEST_F(Console, APersonActsForEachOfTheirUsersAndForNoOther) { PlayAsStaff("choosingUsers"); }

}  // namespace
}  // namespace oncepay::test
