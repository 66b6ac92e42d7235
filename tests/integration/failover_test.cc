// One payment is captured at most once, across all processors.

#include "integration/accounts_fixture.h"

namespace oncepay::test {
namespace {

const std::string kThenAdyen =
    "amount: 1000 currency: 'EUR'" + Fallback("nl", "adyen_ok", "shopper");
const std::string kThenStripe = Fallback("stripe", "pm_card_visa");

class Failover : public AccountsTest {
 protected:
  Api StartWithBoth(const Strings& flags = {"--failover-after=300ms"}) {
    Api api = StartWithAccounts(stripe_.Flags() + flags);
    AddAdyen(api);
    SendAdyensWebhooks();
    return api;
  }
  Api StartWithSandboxes(const Strings& flags = {}) {
    Api api = StartWithAccounts(flags);
    Add(api, "backup");
    return api;
  }
  // In both books.
  std::string Money() {
    int captures = adyen_.book().Captures();
    int holds = adyen_.book().Holds();
    for (const auto& [id, intent] : stripe_.book().intents) {
      captures += intent["status"] == "succeeded" ? 1 : 0;
      holds += intent["status"] == "requires_capture" ? 1 : 0;
    }
    return absl::StrCat(captures, " captured, ", holds, " held");
  }
  void AwaitMoney(const std::string& money) {
    Await(money, [&] { return Money() == money; });
  }
};

TEST_F(Failover, OnlyADeclineThatMayBeRetriedLeadsToTheNextWay) {
  const Api api = StartWithSandboxes();
  const std::string more = "amount: 1000" + Fallback("backup", "pm_sandbox_ok", "cus_b");
  const pb::Payment paid = api.Pay("pm_sandbox_insufficient_funds", more);
  EXPECT_EQ(Summary(paid), "SUCCEEDED 1000");
  EXPECT_EQ(AttemptsOf(paid), "sandbox FAILED insufficient_funds, backup CHOSEN");
  EXPECT_EQ(std::tuple(paid.account(), paid.processor_reference(), paid.customer()),
            std::tuple("backup", paid.attempts(1).processor_reference(), "cus_b"));
  EXPECT_EQ(api.EventTypes(), "payment.created payment.succeeded");
  EXPECT_EQ(api.AwaitRefund(api.Refund("K", paid.id())->refund().id()).status(),
            pb::REFUND_STATUS_SUCCEEDED);

  EXPECT_EQ(AttemptsOf(api.Pay("pm_sandbox_ok", more)), "sandbox CHOSEN");
  for (const auto& [method, advice] :
       {std::pair("pm_sandbox_stolen", pb::FAILURE_ADVICE_NEVER_RETRY),
        {"pm_nonsense", pb::FAILURE_ADVICE_ASK_PAYER}}) {
    const pb::Payment failed = api.Pay(method, more);
    EXPECT_THAT(failed.attempts(), SizeIs(1));
    EXPECT_EQ(failed.failure_advice(), advice);
    EXPECT_EQ(api.Pay(method).failure_advice(), advice);
  }
  const pb::Payment spent = api.Pay(
      "pm_sandbox_declined", "amount: 1000" + Fallback("backup", "pm_sandbox_insufficient_funds"));
  EXPECT_EQ(Summary(spent), "FAILED 0 insufficient_funds");
  EXPECT_EQ(spent.failure_advice(), pb::FAILURE_ADVICE_RETRY_LATER);
}

TEST_F(Failover, FallbacksAreCheckedComparedAsSentAndErased) {
  const Api api = StartWithSandboxes();
  const std::string way = Fallback("backup", "pm_sandbox_ok", "cus_secret");
  const std::string first = "amount: 1000 payment_method: 'pm_sandbox_declined' ";
  EXPECT_THAT(api.Create("K", first + way + way + way + way).BadFields(), ElementsAre("fallbacks"));
  EXPECT_THAT(api.Create("K", first + way + Fallback("backup", "4242 4242 4242 4242")).BadFields(),
              ElementsAre("fallbacks[1].payment_method"));
  const pb::Payment created = api.Create("K", first + way)->payment();
  EXPECT_THAT(
      api.Create("K", first + Fallback(" BACKUP", "pm_sandbox_ok ", "cus_secret"))->payment(),
      Equals(created));
  EXPECT_EQ(api.Create("K", first).outcome(), kReused);
  EXPECT_EQ(ToTime(created.attempts(0).create_time()), ToTime(created.create_time()));
  ASSERT_EQ(Summary(*api.Wait(created.id())), "SUCCEEDED 1000");

  EXPECT_EQ(AttemptsOf(api.As("bob").Pay("pm_sandbox_declined", "amount: 1" + way)),
            "sandbox FAILED card_declined, backup FAILED customer_not_allowed");
  ASSERT_TRUE(api.Redact("K", created.id()).ok());
  EXPECT_THAT(api.Get(created.id())->DebugString() + api.Events()->DebugString() +
                  api.Create("K", first + way)->DebugString(),
              AllOf(HasSubstr("ATTEMPT_STATUS_CHOSEN"), Not(HasSubstr("cus_secret")),
                    Not(HasSubstr("pm_sandbox"))));

  ASSERT_EQ(Accounts({"disable", "sandbox"}).exit_code, 0);
  Await("the disabled account to be left out", [&] {
    return AttemptsOf(api.Pay("pm_sandbox_ok", "amount: 1 account: 'sandbox'" + way)) ==
           "backup CHOSEN";
  });
}

TEST_F(Failover, StripesDeclinesGiveAdviceAndOnlyCardsAreSent) {
  const Api api = StartWithBoth();
  EXPECT_EQ(AttemptsOf(api.Pay("pm_card_chargeDeclined", kThenAdyen)),
            "stripe FAILED generic_decline, nl CHOSEN");
  EXPECT_EQ(api.Pay("pm_card_chargeDeclined").failure_advice(), pb::FAILURE_ADVICE_RETRY_LATER);
  EXPECT_EQ(AttemptsOf(api.Pay("pm_bank_debit", kThenAdyen)),
            "stripe FAILED payment_intent_incompatible_payment_method");
  EXPECT_EQ(Money(), "1 captured, 0 held");
}

TEST_F(Failover, AnApprovalThatComesAfterTheSecondIsCapturedIsReleased) {
  const Api api = StartWithBoth();
  stripe_.Inject("confirm", StripeFake::Fault::kHoldAnswer);
  const pb::Payment paid = api.Pay("pm_card_visa", kThenAdyen);
  EXPECT_EQ(AttemptsOf(paid), "stripe ABANDONED, nl CHOSEN");
  EXPECT_EQ(Money(), "1 captured, 1 held");
  stripe_.Release();
  AwaitAttempts(api, paid.id(), "stripe RELEASED, nl CHOSEN");
  EXPECT_EQ(Money(), "1 captured, 0 held");
  EXPECT_EQ(api.EventTypes(), "payment.created payment.succeeded");
}

TEST_F(Failover, ARequestThatOvertakesItsTechnicalCancelIsReleasedWhenItSurfaces) {
  const Api api = StartWithBoth({"--failover-after=300ms", "--processor-timeout=1s"});
  adyen_.Inject("payments", AdyenFake::Fault::kHoldRequest, 100);
  const pb::Payment paid = api.Pay("adyen_ok", kAtAdyen + kThenStripe);
  Await("the technical cancel",
        [&] { return !adyen_.requests("technical_cancels").empty() && sql_.Count(kOwed) == 0; });
  EXPECT_EQ(AttemptsOf(*api.Get(paid.id())), "nl ABANDONED, stripe CHOSEN");
  adyen_.Release();
  AwaitAttempts(api, paid.id(), "nl RELEASED, stripe CHOSEN");
  EXPECT_EQ(Money(), "1 captured, 0 held");
}

TEST_F(Failover, ASlowApprovalIsChosenIfTheFallbackIsDeclined) {
  const Api api = StartWithBoth();
  stripe_.Inject("confirm", StripeFake::Fault::kHoldAnswer);
  const std::string id =
      Begin(api, "pm_card_visa",
            "amount: 1000 currency: 'EUR'" + Fallback("nl", "adyen_refused_12", "shopper"));
  AwaitAttempts(api, id, "stripe OPEN, nl FAILED insufficient_funds");
  stripe_.Release();
  EXPECT_EQ(AttemptsOf(*api.Wait(id)), "stripe CHOSEN, nl FAILED insufficient_funds");
  EXPECT_EQ(api.Get(id)->processor(), "stripe");
}

TEST_F(Failover, OfTwoThatApproveAtOnceOnTwoReplicasOneIsCaptured) {
  const Api api = StartWithBoth({"--failover-after=100ms"});
  const Api other = StartWithAccounts(stripe_.Flags() + Strings{"--failover-after=100ms"});
  constexpr int kPayments = 20;
  stripe_.Inject("confirm", StripeFake::Fault::kHoldAnswer, kPayments);
  adyen_.SendWebhooksTo({}, "");
  adyen_.Inject("payments", AdyenFake::Fault::kHoldAnswer, kPayments);
  const Strings ids = AtOnce(kPayments, [&](int i) {
    return Begin(i % 2 == 0 ? api : other, "pm_card_visa", kThenAdyen);
  });
  AwaitMoney("0 captured, 40 held");
  adyen_.SendWebhooksTo({servers_[1].http_port()}, kAdyenEvents, 4);
  stripe_.Release();
  adyen_.Release();
  for (const std::string& id : ids) EXPECT_EQ(Summary(*api.Wait(id)), "SUCCEEDED 1000");
  AwaitMoney("20 captured, 0 held");
  // One whose record has met a lock is sent again, under its key.
  std::set<std::pair<std::string, std::string>> captures;
  for (const auto& request : stripe_.requests("capture"))
    captures.emplace(request.path, request.key);
  for (const auto& request : adyen_.requests("captures"))
    captures.emplace(request.path, request.key);
  EXPECT_EQ(captures.size(), kPayments);
  EXPECT_THAT(sql_.TryRun("UPDATE attempts SET was_chosen = true").message(),
              HasSubstr("attempts_one_chosen"));
}

TEST_F(Failover, NoOtherIsCapturedWhileTheChosenCaptureIsUnknownOrItsReplicaIsDead) {
  const Api api =
      StartWithBoth({"--failover-after=100ms", "--processor-timeout=2s", "--charge-timeout=2s"});
  stripe_.Inject("capture", StripeFake::Fault::kBadGateway, 1000);
  const std::string id = Begin(api, "pm_card_visa", kThenAdyen);
  Await("the time-out to pass", [&] {
    return sql_.Count(kOwed + " AND action = 'capture' AND created_at < now() - interval '3 s'") ==
           1;
  });
  EXPECT_EQ(Summary(*api.Get(id)), "PROCESSING 0");
  EXPECT_EQ(api.Cancel("K", id).outcome(), kWrongStatus);
  servers_[0].Kill();
  stripe_.ClearFaults();
  servers_[0].Start();
  EXPECT_EQ(Summary(*Api(servers_[0].address()).Wait(id)), "SUCCEEDED 1000");
  AwaitMoney("1 captured, 0 held");
  EXPECT_THAT(adyen_.requests("captures"), IsEmpty());
}

TEST_F(Failover, ACancelOrTheTimeOutEndsThePaymentWhileItsProcessorsAreSilent) {
  const Api api = StartWithBoth({"--failover-after=100ms", "--charge-timeout=3s"});
  adyen_.SendWebhooksTo({}, "");
  stripe_.Inject("confirm", StripeFake::Fault::kHoldAnswer, 2);
  adyen_.Inject("payments", AdyenFake::Fault::kHoldAnswer, 2);
  const std::string canceled = Begin(api, "pm_card_visa", kThenAdyen + "off_session: true");
  const std::string late = Begin(api, "pm_card_visa", kThenAdyen);
  AwaitMoney("0 captured, 4 held");
  const pb::Payment answer = api.Cancel("K", canceled)->payment();
  EXPECT_EQ(Summary(answer) + ": " + AttemptsOf(answer),
            "CANCELED 0: stripe ABANDONED, nl ABANDONED");
  EXPECT_THAT(Oncepayd({"operations", "resolve", canceled, "--as=canceled"}).err,
              HasSubstr("several attempts"));
  const pb::Payment failed = *api.Wait(late);
  EXPECT_EQ(Summary(failed), "FAILED 0 charge_timed_out");
  EXPECT_EQ(failed.failure_advice(), pb::FAILURE_ADVICE_RETRY_LATER);

  stripe_.Release();
  adyen_.Release();
  SendAdyensWebhooks();
  for (const std::string& id : {canceled, late})
    AwaitAttempts(api, id, "stripe RELEASED, nl RELEASED");
  EXPECT_EQ(Money(), "0 captured, 0 held");
  EXPECT_THAT(DiscrepanciesOf(api), IsEmpty());
}

TEST_F(Failover, ARefusedCaptureFailsThePaymentAndReleasesItsHold) {
  const Api api = StartWithBoth({});
  adyen_.Edit([](AdyenBook& book) { book.refuses_next_capture = true; });
  const pb::Payment failed = api.Pay("adyen_ok", kAtAdyen + kThenStripe);
  EXPECT_EQ(Summary(failed), "FAILED 0 capture_refused");
  AwaitAttempts(api, failed.id(), "nl RELEASED");
  EXPECT_EQ(Money(), "0 captured, 0 held");
}

TEST_F(Failover, MoneyThatAnAbandonedAttemptTakesIsRefundedAndReported) {
  const Api api = StartWithBoth({"--failover-after=300ms", "--processor-sync-interval=200ms"});
  adyen_.Edit([](AdyenBook& book) { book.ignores_manual_capture = true; });
  adyen_.Inject("payments", AdyenFake::Fault::kHoldRequest);
  const pb::Payment first = api.Pay("adyen_ok", kAtAdyen + kThenStripe);
  adyen_.Release();
  AwaitAttempts(api, first.id(), "nl RELEASED charged_after_failure, stripe CHOSEN");
  EXPECT_EQ(adyen_.book().payments.begin()->second.refunded, 1000);
  EXPECT_THAT(DiscrepanciesOf(api), ElementsAre("nl charged_after_failure"));

  adyen_.Edit([](AdyenBook& book) {
    book.ignores_manual_capture = false;
    book.FailRefund(book.payments.begin()->first);
  });
  AwaitAttempts(api, first.id(), "nl ABANDONED charged_after_failure, stripe CHOSEN");
  EXPECT_THAT(DiscrepanciesOf(api), ::testing::Contains("nl not_released"));

  const pb::Payment second = api.Pay("pm_card_chargeDeclined", kThenAdyen);
  stripe_.Edit(
      [&](StripeBook& book) { book.ChargeAfterAll(second.attempts(0).processor_reference()); });
  // Stripe refunds no canceled intent, which leaves this one to a person.
  Await("a refused refund",
        [&] { return std::ranges::count(DiscrepanciesOf(api), "stripe not_released") == 1; });
  EXPECT_EQ(AttemptsOf(*api.Get(second.id())), "stripe ABANDONED charged_after_failure, nl CHOSEN");
  EXPECT_THAT(DiscrepanciesOf(api), ::testing::Contains("stripe charged_after_failure"));

  EXPECT_EQ(api.Get(second.id())->refunded_amount(), 0);
}

TEST_F(Failover, AnAttemptThatHasYetToBeSentIsNotSentAfterAForbiddingDecline) {
  const Api api = StartWithBoth({"--failover-after=100ms"});
  stripe_.SetDown(true);
  const pb::Payment failed = api.Pay("pm_card_visa",
                                     "amount: 1000 currency: 'EUR' fallbacks { account: 'nl' "
                                     "payment_method: 'adyen_refused_5' customer: 'shopper' }");
  EXPECT_EQ(failed.status(), pb::PAYMENT_STATUS_FAILED);
  EXPECT_THAT(AttemptsOf(failed), ::testing::StartsWith("stripe RELEASED, nl FAILED"));
}

TEST_F(Failover, AnAccountThatIsDownIsPassedOverAtOnceButFailsNoCharge) {
  const Api api = StartWithBoth({"--failover-after=1h"});
  stripe_.SetDown(true);
  EXPECT_EQ(AttemptsOf(api.Pay("pm_card_visa", kThenAdyen)), "stripe RELEASED, nl CHOSEN");
  EXPECT_EQ(AttemptsOf(api.Pay("pm_card_visa", kThenAdyen)), "nl CHOSEN");
  Await("the metric", [&] { return servers_[0].Metric("oncepay_processor_down") == 1; });
  const std::string id =
      Begin(api, "pm_card_visa",
            "amount: 1000 currency: 'EUR'" + Fallback("nl", "adyen_refused_9", "shopper"));
  AwaitAttempts(api, id, "nl FAILED issuer_not_available, stripe OPEN");
  stripe_.SetDown(false);
  EXPECT_EQ(Summary(*api.Wait(id)), "SUCCEEDED 1000");
  EXPECT_EQ(AttemptsOf(api.Pay("pm_card_visa", kThenAdyen)), "stripe CHOSEN");
}

TEST_F(Failover, NothingFollowsOnceThePayerIsAskedAndAManualHoldWaitsForItsCapture) {
  const Api api = StartWithSandboxes({"--failover-after=100ms"});
  const auto ask = [&](const char* result) {
    const pb::Payment asked = api.Pay(
        "pm_sandbox_declined",
        "amount: 1000 return_url: 'https://shop.example' capture_method: CAPTURE_METHOD_MANUAL" +
            Fallback("backup", "pm_sandbox_3ds") + Fallback("sandbox", "pm_sandbox_ok"));
    EXPECT_EQ(Fetch({.url = asked.next_action().redirect_url(),
                     .method = "POST",
                     .body = result,
                     .deadline = absl::Now() + absl::Minutes(1)})
                  ->status,
              303);
    return *api.WaitPastAction(asked.id());
  };
  EXPECT_EQ(AttemptsOf(ask("result=fail")),
            "sandbox FAILED card_declined, backup FAILED authentication_failed");
  const pb::Payment held = ask("result=approve");
  EXPECT_EQ(Summary(held) + ": " + AttemptsOf(held),
            "AUTHORIZED 0: sandbox FAILED card_declined, backup CHOSEN");
  ASSERT_TRUE(api.Capture("K", held.id(), 700).ok());
  EXPECT_EQ(Summary(*api.Wait(held.id())), "SUCCEEDED 700");
  const std::string canceled = ask("result=approve").id();
  ASSERT_TRUE(api.Cancel("K", canceled).ok());
  EXPECT_EQ(AttemptsOf(*api.Wait(canceled)), "sandbox FAILED card_declined, backup RELEASED");
}

}  // namespace
}  // namespace oncepay::test
