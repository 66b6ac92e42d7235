// Hosted pages. saved_methods_test.cc has those that save a card.

#include "integration/pages_fixture.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

using Pages = PagesTest;
using PagesEverywhere = AtEveryProcessor;
INSTANTIATE_TEST_SUITE_P(At, PagesEverywhere, kProcessors, kByName);

TEST_P(PagesEverywhere, ADeclineEndsNothingAndTheNextCardPaysOnce) {
  const Api api = StartAt(GetParam());
  const pb::Payment open = api.Pay("", kPage + "action_timeout {seconds: 82800} payer: 'ada-1815'");
  ASSERT_EQ(Summary(open), "REQUIRES_ACTION 0");
  EXPECT_NEAR(absl::ToDoubleHours(ToTime(open.next_action().expire_time()) - absl::Now()), 23, 0.1);
  EXPECT_EQ(sql_.Count("jobs WHERE kind = 'poll' AND due_at < now() + '22 h'"), 0);
  EXPECT_EQ(Decline(open), 200);
  HearFromStripe();
  adyen_.AwaitDelivered();
  Await("the decline to be heard", [&] {
    return sql_.Count("jobs WHERE kind IN ('poll', 'inbox') AND due_at < now() + '1 h'") == 0;
  });
  EXPECT_EQ(Summary(*api.Get(open.id())), "REQUIRES_ACTION 0");

  EXPECT_EQ(Visit(open, "result=approve").status, 303);
  Visit(open, "result=approve");
  const pb::Payment paid = *api.WaitPastAction(open.id());
  EXPECT_EQ(Summary(paid) + " " + paid.method_summary().type(), "SUCCEEDED 1000 card");
  EXPECT_EQ(AttemptsOf(paid), processor_ + " CHOSEN");
  EXPECT_THAT(
      api.EventTypes(),
      ::testing::MatchesRegex(
          "payment.created payment.requires_action (payment.processing )?payment.succeeded"));
  EXPECT_EQ(api.AwaitRefund(api.Refund("K", paid.id(), 300)->refund().id()).status(),
            pb::REFUND_STATUS_SUCCEEDED);
  EXPECT_THAT(api.Methods()->saved_methods(), IsEmpty());
  EXPECT_THAT(servers_[0].program().output(),
              AllOf(Not(HasSubstr("ada-1815")), Not(HasSubstr(open.next_action().redirect_url()))));
  EXPECT_THAT(api.Events()->DebugString(), Not(HasSubstr(open.next_action().redirect_url())));
}

TEST_P(PagesEverywhere, AHoldFromAPageIsCapturedOrReleasedAndTheBooksAgree) {
  const Api api = StartAt(GetParam());
  const std::string manual = kPage + "capture_method: CAPTURE_METHOD_MANUAL";
  const pb::Payment held = PayOnPage(api, manual);
  ASSERT_EQ(Summary(held), "AUTHORIZED 0");
  ASSERT_TRUE(api.Capture("K", held.id(), 600).ok());
  EXPECT_EQ(Summary(*api.Wait(held.id())), "SUCCEEDED 600");
  const std::string released = PayOnPage(api, manual).id();
  ASSERT_TRUE(api.Cancel("K", released).ok());
  EXPECT_EQ(Summary(*api.Wait(released)), "CANCELED 0");
  if (processor_ == "adyen") adyen_.Edit([](AdyenBook& book) { book.CloseBatch(); });
  adyen_.AwaitDelivered();
  const Ran ran = Oncepayd(Strings{"reconcile", "--from=2020-01"} +
                           (processor_ == "stripe"  ? stripe_.Flags()
                            : processor_ == "adyen" ? adyen_.Flags()
                                                    : Strings{"--processor=sandbox"}));
  EXPECT_EQ(ran.exit_code, 0) << ran.out << ran.err;
  EXPECT_EQ(sql_.Count("settlements WHERE payment_id = '" + held.id() + "'"), 1);
}

TEST_P(PagesEverywhere, ACancelAndTheTimeOutCloseThePageFirst) {
  const Api api = StartAt(GetParam(), {"--failover-after=1m"});
  const pb::Payment canceled = api.Pay("", kPage);
  Decline(canceled);
  ASSERT_TRUE(api.Cancel("K", canceled.id()).ok());
  EXPECT_EQ(Summary(*api.Wait(canceled.id())), "CANCELED 0");
  EXPECT_EQ(Visit(canceled).status, 410);
  if (processor_ == "adyen") {
    EXPECT_THAT(api.Events()->DebugString(), Not(HasSubstr(canceled.page_reference())));
  }

  const std::string late = api.Create("K", kPage + "action_timeout {seconds: 1}")->payment().id();
  AwaitSummary(api, late, "FAILED 0 authentication_timed_out");
  for (const auto& [id, session] : stripe_.book().sessions) EXPECT_EQ(session["status"], "expired");
  for (const auto& [id, link] : adyen_.book().links) EXPECT_EQ(link.status, "expired");
}

TEST_P(PagesEverywhere, AConfirmCanAskForOneAndItsKeyReplays) {
  const Api api = StartAt(GetParam());
  const std::string id =
      api.Create("K", "amount: 1000 currency: 'EUR' return_url: 'https://shop.example'")
          ->payment()
          .id();
  const auto confirm = [&] {
    return api.OverHttp(servers_[0].http_port())
        .Call(&pb::PaymentService::Stub::ConfirmPayment,
              "hosted_page: true action_timeout {seconds: 60} id: '" + id + "'", "K");
  };
  ASSERT_EQ(confirm().outcome(), "OK");
  EXPECT_EQ(Visit(*api.Wait(id), "result=approve").status, 303);
  EXPECT_EQ(Summary(*api.WaitPastAction(id)), "SUCCEEDED 1000");
  EXPECT_EQ(confirm().outcome(), "REPLAY");
}

TEST_F(Pages, FieldsThatDoNotGoTogetherAreNamedAndNothingIsStored) {
  const Api api = StartAt("sandbox");
  const std::string verify = kOnPage + kSaving + "verify_only: true ";
  const std::string token = "amount: 1 payment_method: 'pm_sandbox_ok' ";
  for (const auto& [request, field] : std::vector<std::pair<std::string, std::string>>{
           {"amount: 1 hosted_page: true", "return_url"},
           {kPage + "payment_method: 'pm_sandbox_ok'", "payment_method"},
           {kPage + Fallback("", "pm_sandbox_ok"), "fallbacks"},
           {kPage + "off_session: true", "off_session"},
           {kPage + "save_payment_method: true", "payer"},
           {kPage + "payer: '  '", "payer"},
           {kPage + kSaving + "customer: 'cus_1'", "customer"},
           {token + kSaving + "off_session: true", "off_session"},
           {token + kSaving + Fallback("", "pm_sandbox_ok"), "fallbacks"},
           {"amount: 1 payment_method: 'spm_1' " + kSaving, "save_payment_method"},
           {"amount: 1 payment_method: 'spm_1' customer: 'cus_1'", "customer"},
           {kPage + "action_timeout {nanos: 999999999}", "action_timeout"},
           {kPage + "action_timeout {seconds: 82801}", "action_timeout"},
           {kOnPage, "amount"},
           {verify + "amount: 1", "amount"},
           {verify + "capture_method: CAPTURE_METHOD_MANUAL", "capture_method"},
           {kOnPage + "verify_only: true", "save_payment_method"},
           {"verify_only: true payment_method: 'pm_sandbox_ok' " + kSaving, "currency"}}) {
    EXPECT_THAT(api.Create("K", request).BadFields(), ElementsAre(field)) << request;
  }
  EXPECT_EQ(sql_.Count("payments") + sql_.Count("idempotency_keys"), 0);
  const std::string id = api.Create("K")->payment().id();
  EXPECT_THAT(
      api.Call(&pb::PaymentService::Stub::ConfirmPayment, "hosted_page: true id: '" + id + "'", "K")
          .BadFields(),
      ElementsAre("return_url"));
  EXPECT_EQ(RestConnection(servers_[0].http_port())
                .Send(RenderRequest("POST /v1/payments",
                                    {{"x-user-id", "alice"}, {"content-type", "application/json"}},
                                    R"({"action_timeout": "30m"})"))
                .Receive()
                .outcome(),
            "422 INVALID_FIELD action_timeout");
}

TEST_F(Pages, TheSandboxShowsTheDescriptionAsTextAndItsCardsBehaveAsEver) {
  const Api api = StartAt("sandbox");
  pb::Payment open = api.Pay("", kPage + "description: '<script>$0'");
  EXPECT_THAT(Visit(open).body, AllOf(HasSubstr("10.00 EUR"), HasSubstr("&lt;script&gt;$0"),
                                      Not(HasSubstr("<script"))));
  EXPECT_EQ(Visit(open, "result=approve&card=4242424242424242").status, 400);
  EXPECT_EQ(Visit(open, "result=approve&card=pm_sandbox_dispute_lost").status, 303);
  Await("its dispute", [&] { return api.Get(open.id())->disputed_amount() == 1000; });
  EXPECT_EQ(PayOnPage(api, kPage).payment_method(), "pm_sandbox_ok");
  open.mutable_next_action()->mutable_redirect_url()->push_back('0');
  EXPECT_EQ(Visit(open, "result=approve").status, 404);
}

TEST_F(Pages, AtStripeAnyOneOfItsWaysToTellIsEnough) {
  const Api api = StartAt("stripe");
  for (const char* type : {"payment_intent.", "checkout.session."}) {
    const pb::Payment open = api.Pay("", kPage);
    Visit(open, "result=approve");
    HearFromStripe(type);
    AwaitSummary(api, open.id(), "SUCCEEDED 1000");
  }
  const pb::Payment unheard = api.Pay("", kPage);
  Visit(unheard, "result=approve");
  Start(stripe_.Flags() + Strings{"--processor-sync-interval=100ms"});
  sql_.Run("UPDATE jobs SET due_at = now() WHERE kind = 'sync' AND lease IS NULL");
  AwaitSummary(api, unheard.id(), "SUCCEEDED 1000");
  const pb::Payment paid = *api.Get(unheard.id());
  EXPECT_THAT(paid.processor_reference(), StartsWith("pi_"));
  EXPECT_EQ(paid.method_summary().last4(), "4242");
  stripe_.Edit([&](StripeBook& book) {
    book.OpenDispute(paid.processor_reference(), 1000, "needs_response");
  });
  Await("its dispute", [&] { return api.Get(paid.id())->disputed_amount() == 1000; });
}

TEST_F(Pages, AtStripeAPayerWhoIsQuickerThanACancelOrTheTimeOutHasPaid) {
  const Api api = StartAt("stripe");
  const pb::Payment canceled = api.Pay("", kPage);
  const pb::Payment late = api.Pay("", kPage);
  for (const pb::Payment& open : {canceled, late}) Visit(open, "result=approve");
  ASSERT_TRUE(api.Cancel("K", canceled.id()).ok());
  EXPECT_EQ(Summary(*api.Wait(canceled.id())), "SUCCEEDED 1000 already_captured");
  sql_.Run(
      "UPDATE payments SET action_expires_at = now() WHERE action_url IS NOT NULL; UPDATE jobs SET "
      "due_at = now() WHERE kind = 'poll' AND lease IS NULL");
  AwaitSummary(api, late.id(), "SUCCEEDED 1000");
}

TEST_F(Pages, AtStripeNothingEndsWhileAPayerMayStillPassAtTheirBank) {
  const Api api = StartAt("stripe");
  for (const bool passes : {true, false}) {
    const pb::Payment open = api.Pay("", kPage);
    std::string intent;
    stripe_.Edit([&](StripeBook& book) {
      book.expiry_spares_challenge = true;
      book.PayOnPage(open.page_reference(), "pm_card_authenticationRequired");
      intent = book.sessions[open.page_reference()]["payment_intent"];
    });
    ASSERT_TRUE(api.Cancel(open.id(), open.id()).ok());
    Await("a try that learns nothing",
          [&] { return sql_.Count("jobs WHERE last_error LIKE '%has expired, but%'") == 1; });
    EXPECT_EQ(Summary(*api.Get(open.id())), "PROCESSING 0");
    stripe_.Edit([&](StripeBook& book) { book.Authenticate(intent, passes); });
    EXPECT_EQ(Summary(*api.Wait(open.id())),
              passes ? "SUCCEEDED 1000 already_captured" : "CANCELED 0");
  }
}

TEST_F(Pages, AtStripeADebitFromAPageWaitsForItsBank) {
  const Api api = StartAt("stripe");
  for (const bool succeeds : {true, false}) {
    const pb::Payment open = api.Pay("", kPage);
    stripe_.Edit([&](StripeBook& book) { book.PayOnPage(open.page_reference(), "pm_bank_debit"); });
    HearFromStripe();
    AwaitSummary(api, open.id(), "PROCESSING 0");
    const std::string intent = api.Get(open.id())->processor_reference();
    stripe_.Edit([&](StripeBook& book) { book.EndDebit(intent, succeeds); });
    HearFromStripe();
    EXPECT_EQ(api.Wait(open.id())->status(),
              succeeds ? pb::PAYMENT_STATUS_SUCCEEDED : pb::PAYMENT_STATUS_FAILED);
  }
}

TEST_F(Pages, OnlyAPageWhoseIdIsStoredIsShown) {
  const Api api = StartAt("stripe");
  AddAdyen(api);
  stripe_.Inject("create_session", StripeFake::Fault::kLoseAnswerAndForgetKey);
  stripe_.Inject("create_session", StripeFake::Fault::kFailAfterActing);
  const pb::Payment open = api.Pay("", kPage + "account: 'stripe'");
  EXPECT_EQ(open.page_reference(), "cs_3");
  EXPECT_EQ(open.next_action().redirect_url(), stripe_.book().sessions["cs_3"].value("url", ""));
  adyen_.Inject("create_link", AdyenFake::Fault::kFailAfterActing);
  const pb::Payment link = api.Pay("", kPage + "account: 'nl'");
  EXPECT_EQ(link.next_action().redirect_url(), adyen_.book().links.at(link.page_reference()).url);

  stripe_.Inject("create_session", StripeFake::Fault::kHoldAnswer);
  const std::string id = api.Create("K", kPage)->payment().id();
  stripe_.AwaitHeld();
  EXPECT_EQ(Summary(api.Cancel("K", id)->payment()), "CANCELED 0");
  stripe_.Release();
  EXPECT_EQ(api.Pay("", kPage).page_reference(), "cs_5");
  EXPECT_EQ(api.Get(id)->page_reference(), "");
}

TEST(PagesAndAStandby, OneWhoseIdTheStandbyLacksIsNotShown) {
  Postgres primary;
  TcpProxy link(primary.port());
  const auto standby = primary.AddSynchronousStandby(FreePort(), link.port());
  StripeFake stripe;
  const Server server(primary.url(), stripe.Flags());
  const Api api(server.address());
  stripe.Inject("create_session", StripeFake::Fault::kHoldAnswer);
  const std::string id =
      api.Create("K",
                 "amount: 1000 currency: 'EUR' hosted_page: true return_url: 'https://a.example'")
          ->payment()
          .id();
  stripe.AwaitHeld();

  link.Stall(true);
  stripe.Release();
  Sql sql(primary.url());
  Await("the primary alone to have the page, and its job to be claimed in vain", [&] {
    sql.Run("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    return sql.Count("payments WHERE page_reference = 'cs_1'") == 1 &&
           sql.Count("jobs WHERE kind = 'inbox' AND lease IS NULL") == 0;
  });
  EXPECT_EQ(sql.Count("payments WHERE action_url IS NOT NULL"), 0);

  link.Stall(false);
  sql.Run("UPDATE jobs SET due_at = now() WHERE kind = 'inbox'");
  Await("the page", [&] { return api.Get(id).response.has_next_action(); });
  EXPECT_EQ(api.Get(id)->next_action().redirect_url(),
            stripe.book().sessions["cs_1"].value("url", ""));
  EXPECT_EQ(sql.Count("inbox WHERE url <> ''"), 0);
}

TEST_P(PagesEverywhere, ACancelClosesOneWhoseShowingAFailoverHasTakenBack) {
  const Api api = StartAt(GetParam(), {"--failover-after=1m"});
  const pb::Payment open = api.Pay("", kPage);
  sql_.Run(
      "UPDATE payments SET status = 'PROCESSING', action_url = NULL, action_expires_at = NULL");
  ASSERT_TRUE(api.Cancel("K", open.id()).ok());
  EXPECT_EQ(Summary(*api.Wait(open.id())), "CANCELED 0");
  EXPECT_EQ(Visit(open).status, 410);
}

TEST_F(Pages, TheNextAccountMakesThePageUnlessOneWasNamed) {
  const Api api = StartAt("stripe", {"--failover-after=300ms"});
  AddAdyen(api);
  SendAdyensWebhooks();
  stripe_.Inject("create_session", StripeFake::Fault::kHoldAnswer);
  const pb::Payment moved = api.Pay("", kPage + kSaving);
  EXPECT_THAT(AttemptsOf(moved), StartsWith("stripe RELEASED, nl OPEN"));
  stripe_.Release();
  Visit(moved, "result=approve");
  EXPECT_EQ(Summary(*api.WaitPastAction(moved.id())), "SUCCEEDED 1000");
  Await("its method", [&] { return api.Methods()->saved_methods_size() == 1; });
  EXPECT_EQ(api.Methods()->saved_methods(0).account(), "nl");

  stripe_.SetDown(true);
  const std::string named = api.Create("K", kPage + "account: 'stripe'")->payment().id();
  Await("the outage to be known",
        [&] { return servers_[0].Metric("oncepay_processor_down") == 1; });
  EXPECT_THAT(AttemptsOf(api.Pay("", kPage)), StartsWith("nl OPEN"));
  stripe_.SetDown(false);
  EXPECT_EQ(AttemptsOf(*api.Wait(named)), "stripe OPEN");
}

TEST_F(Pages, OneThatFailsOverToStripeOnlyHoldsUntilItIsChosen) {
  const Api api = StartAt("adyen", {"--failover-after=300ms"});
  Add(api, "second", stripe_.Flags() + Strings{"--priority=1"});
  adyen_.SetDown(true);
  const pb::Payment paid = PayOnPage(api, kPage);
  EXPECT_EQ(Summary(paid) + " " + AttemptsOf(paid), "SUCCEEDED 1000 adyen RELEASED, second CHOSEN");
  EXPECT_THAT(stripe_.requests("capture"), SizeIs(1));
}

TEST_F(Pages, AtAdyenASecondTabAndAPayerWhoIsTooLateAreReleased) {
  const Api api = StartAt("adyen");
  const pb::Payment twice = api.Pay("", kPage);
  adyen_.Edit([&](AdyenBook& book) {
    for (int tab = 0; tab < 2; ++tab)
      book.PayLink(twice.page_reference(), "adyen_ok", /*was_opened_earlier=*/true);
  });
  EXPECT_EQ(Summary(*api.WaitPastAction(twice.id())), "SUCCEEDED 1000");
  AwaitAttempts(api, twice.id(), "adyen CHOSEN, adyen RELEASED");

  const pb::Payment late = api.Pay("", kPage);
  ASSERT_TRUE(api.Cancel("K", late.id()).ok());
  EXPECT_EQ(Summary(*api.Wait(late.id())), "CANCELED 0");
  adyen_.Edit([&](AdyenBook& book) {
    book.PayLink(late.page_reference(), "adyen_ok", /*was_opened_earlier=*/true);
  });
  AwaitAttempts(api, late.id(), "adyen RELEASED");
  EXPECT_EQ(std::pair(adyen_.book().Captures(), adyen_.book().Holds()), std::pair(1, 0));
}

TEST_F(Pages, AtAdyenAPaymentEndsWithNoWebhookAndWhileAdyenIsDown) {
  const Api api = StartAt("adyen", {"--failover-after=300ms"});
  adyen_.SendWebhooksTo({}, "");
  const pb::Payment unheard = api.Pay("", kPage);
  Visit(unheard, "result=approve");
  adyen_.SetDown(true);
  ASSERT_TRUE(api.Cancel("K", unheard.id()).ok());
  EXPECT_EQ(Summary(*api.Wait(unheard.id())), "CANCELED 0");
  adyen_.SetDown(false);
  Await("its hold to be released", [&] { return adyen_.book().Holds() == 0; });
  EXPECT_EQ(adyen_.book().Captures(), 0);
}

}  // namespace
}  // namespace oncepay::test
