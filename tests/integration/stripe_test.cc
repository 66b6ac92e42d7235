#include "integration/fixture.h"
#include "support/stripe_fake.h"

namespace oncepay::test {
namespace {

using Fault = StripeFake::Fault;

class Stripe : public ServerTest {
 protected:
  ~Stripe() override { stripe_.Release(); }
  Api StartWithStripe(const Strings& flags = {}) { return Start(stripe_.Flags() + flags); }
  static std::string Begin(const Api& api) {
    return api.Create("K", "amount: 1000 payment_method: 'pm_card_visa'")->payment().id();
  }
  void EndBackoff() {
    sql_.Run(
        "UPDATE jobs SET due_at = now() WHERE kind = 'operation' AND due_at > now() AND lease IS "
        "NULL");
  }
  StripeFake stripe_;
};

constexpr std::array kPassingFaults = {Fault::kLoseAnswer,      Fault::kLoseAnswerAndForgetKey,
                                       Fault::kFailAfterActing, Fault::kConflict,
                                       Fault::kRateLimit,       Fault::kBadGateway,
                                       Fault::kUnauthorized};

TEST_F(Stripe, CardsEndAsTheBankAnswers) {
  const Api api = StartWithStripe();
  const pb::Payment paid = api.Pay("pm_card_visa");
  EXPECT_EQ(Summary(paid), "SUCCEEDED 1000");
  EXPECT_EQ(stripe_.book().intents.at(paid.processor_reference())["metadata"]["oncepay_id"],
            paid.id());
  EXPECT_EQ(Summary(api.Pay("pm_card_chargeDeclined")), "FAILED 0 generic_decline");
  EXPECT_EQ(Summary(api.Pay("pm_card_authenticationRequired")), "FAILED 0 authentication_required");
  EXPECT_EQ(Summary(api.Pay("pm_missing")), "FAILED 0 resource_missing");
  const pb::Payment redirected = api.Pay("pm_card_needsSdk");
  EXPECT_EQ(Summary(redirected), "FAILED 0 authentication_required");
  EXPECT_EQ(stripe_.book().intents.at(redirected.processor_reference())["status"], "canceled");
  EXPECT_EQ(stripe_.book().Charges(), 1);
}

TEST_F(Stripe, EveryStepHappensOnceThroughEveryPassingFault) {
  const Api api = StartWithStripe();
  int round = 0;
  for (const Fault fault : kPassingFaults) {
    SCOPED_TRACE(static_cast<int>(fault));
    for (const char* action : {"confirm", "capture", "cancel", "refund"})
      stripe_.Inject(action, fault);
    if (fault != Fault::kFailAfterActing) stripe_.Inject("create", fault);
    const std::string id = api.Authorize("pm_card_visa").id();
    const std::string released =
        api.Cancel(Key(++round), api.Authorize("pm_card_visa").id())->payment().id();
    EXPECT_EQ(Summary(*api.Wait(api.Capture(Key(round), id, 800)->payment().id())),
              "SUCCEEDED 800");
    EXPECT_EQ(api.AwaitRefund(api.Refund(Key(round), id, 100)->refund().id()).status(),
              pb::REFUND_STATUS_SUCCEEDED);
    EXPECT_EQ(Summary(*api.Wait(released)), "CANCELED 0");
    EXPECT_EQ(stripe_.book().Charges(), 2 * round);
    EXPECT_THAT(stripe_.book().refunds, SizeIs(round));
  }
}

TEST_F(Stripe, OfTheIntentsThatAStuckCreateLeavesOnlyTheStoredOneIsConfirmed) {
  const Api api = StartWithStripe();
  for (const Fault fault : {Fault::kFailAfterActing, Fault::kNone, Fault::kLoseAnswer})
    stripe_.Inject("create", fault);
  const pb::Payment paid = api.Pay("pm_card_visa");
  EXPECT_EQ(Summary(paid) + " " + paid.processor_reference(), "SUCCEEDED 1000 pi_3");
  for (const char* orphan : {"pi_1", "pi_2"})
    EXPECT_EQ(stripe_.book().intents.at(orphan)["status"], "requires_confirmation");
}

TEST_F(Stripe, ADeclineWhoseAnswerIsLostIsReadBack) {
  stripe_.Inject("confirm", Fault::kLoseAnswerAndForgetKey);
  EXPECT_EQ(Summary(StartWithStripe().Pay("pm_card_chargeDeclined")), "FAILED 0 generic_decline");
  EXPECT_THAT(stripe_.requests("confirm"), SizeIs(1));
}

TEST_F(Stripe, ACardAndAPayPalAccountRenew) {
  stripe_.Edit([](StripeBook& book) {
    book.AddMethod("pm_saved_card", "pm_card_visa", "cus_1");
    book.AddMethod("pm_saved_paypal", "pm_paypal_saved", "cus_1");
  });
  const Api api = StartWithStripe();
  for (const char* method : {"pm_saved_card", "pm_saved_paypal"}) {
    EXPECT_EQ(Summary(api.Pay(method,
                              "amount: 1000 currency: 'EUR' customer: 'cus_1' off_session: true")),
              "SUCCEEDED 1000")
        << method;
  }
}

TEST_F(Stripe, ARefundThatAwaitsApprovalStaysUnknownAndIsNeverSentAgain) {
  const Api api = StartWithStripe();
  const std::string paid = api.Pay("pm_card_visa").id();
  stripe_.Inject("refund", Fault::kApprovalRequired);
  const std::string id = api.Refund("K", paid)->refund().id();
  Await("the refusal",
        [&] { return sql_.Count(kOwed + " AND last_error LIKE '%approval%'") == 1; });
  stripe_.ForgetKeys();
  Await("more tries", [&] { return sql_.Count(kOwed + " AND tries > 3") == 1; });
  EXPECT_EQ(api.Refund("again", paid).outcome(), "FAILED_PRECONDITION AMOUNT_EXCEEDS_AVAILABLE");
  EXPECT_EQ(stripe_.ApprovePaused(), 1);
  EXPECT_EQ(api.AwaitRefund(id).status(), pb::REFUND_STATUS_SUCCEEDED);
  EXPECT_THAT(stripe_.requests("refund"), SizeIs(1));
}

TEST_F(Stripe, ACaptureStuckOnACached500StaysUnknownAndBlocksASecondOne) {
  const Api api = StartWithStripe();
  const std::string id = api.Authorize("pm_card_visa").id();
  stripe_.Inject("capture", Fault::kFailBeforeActing);
  ASSERT_TRUE(api.Capture("1", id).ok());
  Await("three tries", [&] { return stripe_.requests("capture").size() >= 3; });
  EXPECT_EQ(api.Capture("2", id).outcome(), kWrongStatus);
  stripe_.ForgetKeys();
  EXPECT_EQ(Summary(*api.Wait(id)), "SUCCEEDED 1000");
  EXPECT_EQ(stripe_.requests("capture").front().key, stripe_.requests("capture").back().key);
}

TEST_F(Stripe, ARefusedCaptureOrCancelEndsAsStripeSaysThePaymentIs) {
  const Api api = StartWithStripe();
  const std::string id = api.Authorize("pm_card_visa").id();
  stripe_.Inject("cancel", Fault::kRefuse);
  EXPECT_EQ(Summary(*api.Wait(api.Cancel("K", id)->payment().id())),
            "AUTHORIZED 0 refused_by_test");
  stripe_.Edit([](StripeBook& book) { book.intents["pi_1"]["status"] = "canceled"; });
  EXPECT_EQ(Summary(*api.Wait(api.Capture("K", id)->payment().id())),
            "CANCELED 0 payment_intent_unexpected_state");
}

TEST_F(Stripe, ALostRefundIsFoundOnALaterPage) {
  const Api api = StartWithStripe();
  const std::string id = api.Pay("pm_card_visa").id();
  stripe_.Edit([](StripeBook& book) { book.page_size = 1; });
  for (int i = 0; i < 3; ++i) {
    stripe_.Inject("refund", Fault::kLoseAnswerAndForgetKey);
    EXPECT_EQ(api.AwaitRefund(api.Refund(Key(i), id, 100)->refund().id()).processor_reference(),
              absl::StrCat("re_", i + 1));
  }
  EXPECT_THAT(stripe_.book().refunds, SizeIs(3));
}

TEST_F(Stripe, ADeclineIsCanceledBeforeItIsReportedAndKeepsItsCause) {
  const Api api = StartWithStripe();
  for (const Fault fault : {Fault::kNone, Fault::kLoseAnswer, Fault::kFailBeforeActing}) {
    stripe_.Inject("cancel", fault);
    const pb::Payment declined = api.Pay("pm_card_chargeDeclined");
    EXPECT_EQ(Summary(declined), "FAILED 0 generic_decline");
    EXPECT_EQ(declined.failure_message(), "Your card was declined.");
    EXPECT_FALSE(stripe_.book().PayAgain(declined.processor_reference()));
  }
  servers_[0].program().AwaitOutput(R"("processor_request_id":"req_confirm")");
}

TEST_F(Stripe, TheCheckRunsEachStepAndRefusesALiveKey) {
  const auto check = [&](std::string_view key) {
    return RunProgram({"oncepayd", "processor", "check", "--stripe-url", stripe_.url()},
                      {absl::StrCat("ONCEPAY_STRIPE_API_KEY=", key)});
  };
  EXPECT_THAT(check("sk_live_loopback").err, HasSubstr("refuses a live key"));
  EXPECT_THAT(stripe_.requests(), IsEmpty());
  stripe_.Edit([](StripeBook& book) {
    book.balance.BookOwn("topup", 1000);
    book.balance.PayOut();
  });
  const Ran ran = check(StripeFake::kApiKey);
  EXPECT_EQ(ran.exit_code, 0) << ran.out << ran.err;
  EXPECT_THAT(ran.out, Not(HasSubstr("skipped")));
  // Every request that the adapter has.
  for (const char* action :
       {"get_account", "create", "confirm", "capture", "cancel", "get", "refund", "list_refunds",
        "list_disputes", "list_events", "list_balance_transactions", "get_payout", "create_session",
        "expire_session", "confirm_setup", "get_method", "detach"})
    EXPECT_THAT(stripe_.requests(action), Not(IsEmpty())) << action;
  for (const char* presence : {"off_session", "return_url"}) {
    EXPECT_TRUE(std::ranges::any_of(stripe_.requests("confirm"), [&](const auto& request) {
      return request.form.contains(presence);
    })) << presence;
  }
  EXPECT_THAT(stripe_.requests("delete_customer"), SizeIs(1));
  EXPECT_THAT(check("sk_test_wrong").err, HasSubstr("account: Stripe answered 401"));
  stripe_.Inject("capture", Fault::kRefuse);
  const Ran refused = check(StripeFake::kApiKey);
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.out,
              AllOf(HasSubstr("close        ok"), ::testing::EndsWith("capture      FAILED\n")));
}

TEST_F(Stripe, AmountsAreConvertedToStripesUnits) {
  const Api api = StartWithStripe();
  for (const auto& [currency, sent] : std::map<std::string, std::string>{
           {"ISK", "50000"}, {"UGX", "50000"}, {"MGA", "5"}, {"JPY", "500"}}) {
    EXPECT_EQ(Summary(api.Pay("pm_card_visa", "amount: 500 currency: '" + currency + "'")),
              "SUCCEEDED 500");
    EXPECT_EQ(stripe_.requests("create").back().form.at("amount"), sent);
  }
  EXPECT_EQ(Summary(api.Pay("pm_card_visa", "amount: 550 currency: 'MGA'")),
            "FAILED 0 amount_not_supported");
}

TEST_F(Stripe, AnotherReplicaFinishesTheWorkOfOneKilledAfterTheCharge) {
  stripe_.Inject("confirm", Fault::kHoldAnswer);
  const std::string id = Begin(StartWithStripe({"--processor-timeout=2s"}));
  stripe_.AwaitHeld();
  servers_[0].Kill();
  EXPECT_EQ(Summary(*StartWithStripe().Wait(id)), "SUCCEEDED 1000");
  EXPECT_THAT(stripe_.book().intents, SizeIs(1));
  EXPECT_THAT(stripe_.requests("confirm"), SizeIs(1));
}

TEST_F(Stripe, ALateReportFromALostLeaseChangesNothing) {
  stripe_.Inject("confirm", Fault::kHoldAnswer);
  const Api slow = StartWithStripe({"--processor-timeout=60s"});
  const std::string id =
      slow.Create(
              "K",
              "amount: 1000 payment_method: 'pm_card_visa' capture_method: CAPTURE_METHOD_MANUAL")
          ->payment()
          .id();
  stripe_.AwaitHeld();
  EXPECT_THAT(Oncepayd({"operations", "resolve", id, "--as=failed"}).err,
              HasSubstr("sending this operation now"));
  sql_.Run("UPDATE jobs SET due_at = now() WHERE kind = 'operation'");
  EXPECT_EQ(Summary(*slow.Wait(id)), "AUTHORIZED 0");
  stripe_.Inject("capture", Fault::kRateLimit, 1000);
  ASSERT_TRUE(slow.Capture("K", id).ok());
  Await("the next operation", [&] {
    return sql_.Value(
               "WITH u AS (UPDATE jobs SET due_at = now() + '1h' WHERE action = 'capture' AND "
               "lease IS NULL "
               "RETURNING 1) SELECT count(*) FROM u") == "1";
  });

  stripe_.Release();
  Await("the late report", [&] {
    return servers_[0].Metric(R"(oncepay_processor_attempts_total{result="settled"})") == 2;
  });
  stripe_.ClearFaults();
  EndBackoff();
  EXPECT_EQ(Summary(*slow.Wait(id)), "SUCCEEDED 1000");
  EXPECT_EQ(sql_.Count(kAllEvents), 4);
}

TEST_F(Stripe, ASlowProcessorHoldsNoConnectionAndDoesNotHoldUpCreates) {
  stripe_.Inject("create", Fault::kHoldAnswer, 100);
  const Api api = StartWithStripe({"--database-connections=4", "--processor-timeout=120s"});
  for (int i = 0; i < 70; ++i)
    EXPECT_EQ(api.Create(Key(i), "amount: 100 payment_method: 'pm_card_visa'").outcome(), "OK");
  Await("every thread to be held", [&] { return stripe_.requests("create").size() == 64; });
  EXPECT_EQ(api.Create("one more").outcome(), "OK");
  stripe_.Release();
  Await("the backlog", [&] { return sql_.Count("payments WHERE status = 'SUCCEEDED'") == 70; });
  EXPECT_EQ(stripe_.book().Charges(), 70);
}

TEST_F(Stripe, ASandboxReplicaNeverFinishesStripesWork) {
  stripe_.Inject("create", Fault::kRateLimit, 1000);
  const std::string id = Begin(StartWithStripe());
  EXPECT_EQ(servers_[0].Terminate(), 0);
  EndBackoff();
  const Api sandbox = Start();
  EXPECT_EQ(Summary(sandbox.Pay("pm_sandbox_ok")), "SUCCEEDED 1000");
  EXPECT_EQ(Summary(*sandbox.Get(id)), "PROCESSING 0");
  stripe_.ClearFaults();
  servers_[0].Start();
  EXPECT_EQ(sandbox.Wait(id)->processor_reference(), "pi_1");
  EXPECT_EQ(sandbox.Refund("K", id).outcome(), "FAILED_PRECONDITION PROCESSOR_NOT_CONFIGURED");
}

}  // namespace
}  // namespace oncepay::test
