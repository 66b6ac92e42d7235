// The sandbox's rehearsals of authentication and of late changes.

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

constexpr const char* kPresent =
    "amount: 1000 currency: 'EUR' return_url: 'https://shop.example/back' ";

class Sandbox : public ServerTest {
 protected:
  // The payment's redirect URL, at the last replica; a POST if there is a form.
  RestAnswer Visit(const pb::Payment& payment, std::string_view form = "",
                   std::string_view more = "") {
    const std::string& url = payment.next_action().redirect_url();
    return RestConnection(servers_.back().http_port())
        .Send(RenderRequest(
            absl::StrCat(form.empty() ? "GET " : "POST ", url.substr(url.find("/sandbox/")), more),
            {{"Content-Type", "application/x-www-form-urlencoded"}}, form))
        .Receive();
  }
  static void AwaitEvents(const Api& api, const std::string& last) {
    Await(last, [&] { return api.EventTypes().ends_with(last); });
  }
};

TEST_F(Sandbox, ItsPageApprovesOrFailsOnAnyReplica) {
  const Api api = Start({"--public-url=https://pay.example/"});
  const pb::Payment approved = api.Pay("pm_sandbox_3ds", kPresent);
  const pb::Payment failed = api.Pay("pm_sandbox_3ds", kPresent);
  const pb::Payment held =
      api.Pay("pm_sandbox_3ds", absl::StrCat(kPresent, "capture_method: CAPTURE_METHOD_MANUAL"));
  EXPECT_THAT(approved.next_action().redirect_url(), StartsWith("https://pay.example/sandbox/"));
  Start();
  EXPECT_THAT(Visit(approved).body, AllOf(HasSubstr("10.00 EUR"), HasSubstr(R"(value="approve")"),
                                          HasSubstr(R"(value="fail")")));
  EXPECT_EQ(Visit(approved, "result=approve", "0").status, 404);
  EXPECT_EQ(Visit(approved, "result=maybe").status, 400);
  EXPECT_EQ(Summary(*api.Get(approved.id())), "REQUIRES_ACTION 0");
  for (const char* form : {"result=approve", "result=fail"}) {
    RestAnswer answer = Visit(approved, form);
    EXPECT_EQ(answer.status, 303);
    EXPECT_EQ(answer.headers["location"], "https://shop.example/back?payment_id=" + approved.id());
    EXPECT_EQ(Summary(*api.WaitPastAction(approved.id())), "SUCCEEDED 1000");
  }
  EXPECT_EQ(Visit(approved).status, 410);
  // Nobody else learns the return_url, not even with the token of another payment.
  for (const std::string& token : {std::string("any"), std::string(),
                                   failed.next_action().redirect_url().substr(
                                       failed.next_action().redirect_url().rfind('/') + 1)}) {
    pb::Payment guessed;
    guessed.mutable_next_action()->set_redirect_url(
        absl::StrCat("/sandbox/authenticate/", approved.id(), "/", token));
    EXPECT_EQ(Visit(guessed, "result=approve").status, 404);
    EXPECT_EQ(Visit(guessed).status, 404);
  }
  Visit(failed, "result=fail");
  Visit(held, "result=approve");
  EXPECT_EQ(Summary(*api.Get(failed.id())), "FAILED 0 authentication_failed");
  EXPECT_EQ(Summary(*api.Get(held.id())), "AUTHORIZED 0");
  EXPECT_EQ(Summary(api.Pay("pm_sandbox_3ds")), "FAILED 0 authentication_required");
}

TEST_F(Sandbox, APayerWhoRacesACancelOrTheTimeOutGetsOneEnd) {
  const Api api = Start({"--action-timeout=1s"});
  const pb::Payment never = api.Pay("pm_sandbox_3ds", kPresent);
  const auto ends = AtOnce(24, [&](int i) {
    const Api user = api.As(Key(i));
    const pb::Payment payment = user.Pay("pm_sandbox_3ds", kPresent);
    if (i % 2 == 0)
      absl::SleepFor(ToTime(payment.next_action().expire_time()) - absl::Now() -
                     absl::Milliseconds(i));
    AtOnce(2, [&](int role) {
      return role == 0 ? Visit(payment, "result=approve").status
                       : int{i % 2 == 1 && user.Cancel("K", payment.id()).ok()};
    });
    EXPECT_TRUE(user.WaitPastAction(payment.id()).ok());
    return user.EventTypes();
  });
  EXPECT_THAT(ends, ::testing::Each(::testing::MatchesRegex(
                        "payment.created payment.requires_action "
                        "payment.(succeeded|failed|processing payment.canceled)")));
  EXPECT_EQ(Summary(*api.WaitPastAction(never.id())), "FAILED 0 authentication_timed_out");
  Visit(never, "result=approve");
  EXPECT_EQ(Summary(*api.Get(never.id())), "FAILED 0 authentication_timed_out");
  EXPECT_EQ(sql_.Count("discrepancies"), 0);
}

TEST_F(Sandbox, WithNoHttpPortItSaysWhyItHasNoPage) {
  EXPECT_THAT(Start({"--http-listen=off"}).Pay("pm_sandbox_3ds", kPresent).failure_message(),
              HasSubstr("--http-listen"));
}

TEST_F(Sandbox, ItsLateChangesComeByThemselves) {
  const Api api = Start();
  const auto pay = [&](const std::string& method) {
    return api.As(method).Pay("pm_sandbox_" + method).id();
  };
  const std::string won = pay("dispute_won");
  const std::string lost = pay("dispute_lost");
  const std::string outside = pay("refunded_outside");
  const std::string held = api.Authorize("pm_sandbox_hold_expires").id();
  const Api refunder = api.As("refund_fails_late");
  const std::string refund = refunder.Refund("K", pay("refund_fails_late"))->refund().id();

  AwaitEvents(api.As("dispute_won"), "payment.succeeded dispute.created dispute.won");
  EXPECT_EQ(api.As("dispute_won").Get(won)->disputed_amount(), 0);
  AwaitEvents(api.As("dispute_lost"), "payment.succeeded dispute.created dispute.lost");
  EXPECT_EQ(api.As("dispute_lost").Get(lost)->disputed_amount(), 1000);
  AwaitEvents(api.As("refunded_outside"), "refund.created refund.succeeded");
  EXPECT_EQ(api.As("refunded_outside").Get(outside)->refunded_amount(), 1000);
  AwaitEvents(api, "payment.authorized payment.canceled");
  EXPECT_EQ(Summary(*api.Get(held)), "CANCELED 0 authorization_expired");
  AwaitEvents(refunder, "refund.created refund.succeeded refund.failed");
  EXPECT_THAT(refunder.GetRefund(refund)->failure_message(), HasSubstr("sent the refund back"));
  Await("the polls to end",
        [&] { return sql_.Count("jobs WHERE kind IN ('poll', 'inbox')") == 0; });
}

TEST_F(Sandbox, TheCliFollowsAPayerARefundAndADispute) {
  Start();
  const auto cli = [&](const Strings& arguments) {
    return RunProgram(
        Strings{"oncepay", "--address", servers_[0].address(), "-H", "x-user-id: alice"} +
        arguments);
  };
  const Api api(servers_[0].address());
  ASSERT_EQ(cli({"payments", "create", "--amount-minor=500", "--payment-method=pm_sandbox_3ds",
                 "--return-url=http://shop.example"})
                .exit_code,
            0);
  const pb::Payment waiting = *api.Wait(sql_.Value("SELECT id FROM payments"));
  const Ran early = cli({"payments", "wait", waiting.id(), "--for=succeeded"});
  EXPECT_EQ(early.exit_code, 5);
  EXPECT_THAT(early.out, HasSubstr(waiting.next_action().redirect_url()));
  EXPECT_THAT(cli({"payments", "list", "--status= Requires-Action"}).out, HasSubstr(waiting.id()));
  Visit(waiting, "result=approve");
  EXPECT_EQ(cli({"payments", "wait", waiting.id(), "--past-action", "--for=succeeded"}).exit_code,
            0);
  EXPECT_EQ(cli({"refunds", "wait", api.Refund("K", waiting.id())->refund().id(), "--for=failed"})
                .exit_code,
            1);
  const std::string disputed = api.Pay("pm_sandbox_dispute_lost").id();
  AwaitEvents(api, "dispute.lost");
  const std::string dispute = sql_.Value("SELECT id FROM disputes");
  EXPECT_THAT(cli({"disputes", "list", disputed, "--status=lost"}).out, HasSubstr(dispute));
  EXPECT_THAT(cli({"disputes", "get", dispute}).out, HasSubstr("chargeback"));
  ASSERT_EQ(cli({"import", "--off-session",
                 WriteFile(ScratchPath("a.csv"), "key,amount,currency\nrenewal,5,USD\n")})
                .exit_code,
            0);
  EXPECT_EQ(sql_.Count("payments WHERE off_session"), 1);
}

}  // namespace
}  // namespace oncepay::test
