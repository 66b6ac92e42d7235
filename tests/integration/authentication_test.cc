// Payers who must authenticate, at Stripe's stand-in.

#include <future>

#include "integration/stripe_fixture.h"

namespace oncepay::test {
namespace {

constexpr const char* kCard = "pm_card_authenticationRequired";
constexpr const char* kPresent =
    "amount: 1000 return_url: 'https://shop.example/back?order=7#top' ";

class Authentication : public StripeTest {
 protected:
  bool Authenticate(const pb::Payment& payment, bool succeeds = true) {
    bool was_open = false;
    stripe_.Edit([&](StripeBook& book) {
      was_open = book.Authenticate(payment.processor_reference(), succeeds);
    });
    return was_open;
  }
};

TEST_F(Authentication, ThePayerIsRedirectedAndTheReturnPageLearnsTheResultWithNoWebhook) {
  const Api api = StartWithStripe({"--log-level=debug"});
  const pb::Payment waiting = api.Pay(kCard, kPresent);
  EXPECT_EQ(Summary(waiting), "REQUIRES_ACTION 0");
  EXPECT_EQ(waiting.next_action().redirect_url(), "https://bank.invalid/3ds?secret=of_pi_1");
  EXPECT_NEAR(absl::ToDoubleMinutes(ToTime(waiting.next_action().expire_time()) -
                                    ToTime(waiting.create_time())),
              30, 1);
  EXPECT_EQ(stripe_.requests("confirm")[0].form["return_url"],
            "https://shop.example/back?order=7&payment_id=" + waiting.id() + "#top");
  EXPECT_EQ(sql_.Count(kOwed), 0);

  // The processor hears of the payer only after the shop has asked once.
  auto returned = std::async([&] { return api.WaitPastAction(waiting.id()); });
  Await("a poll", [&] { return !stripe_.requests("get").empty(); });
  ASSERT_TRUE(Authenticate(waiting));
  const pb::Payment paid = *returned.get();
  EXPECT_EQ(Summary(paid), "SUCCEEDED 1000");
  EXPECT_FALSE(paid.has_next_action());
  EXPECT_EQ(ToTime(paid.capture_time()), ToTime(paid.update_time()));
  EXPECT_EQ(api.EventTypes(), "payment.created payment.requires_action payment.succeeded");
  EXPECT_THAT(api.Events()->DebugString() + servers_[0].program().output(),
              Not(HasSubstr("secret=")));
  EXPECT_EQ(sql_.Count("payments p WHERE p::text LIKE '%secret=%'"), 0);
}

TEST_F(Authentication, ListsTellItFromProcessing) {
  const Api api = StartWithStripe();
  const std::string waiting = api.Pay(kCard, absl::StrCat(kPresent, "reference: 'r'")).id();
  const std::string debit =
      api.Create("K", "amount: 1000 payment_method: 'pm_bank_debit'")->payment().id();
  const auto only = [&](const std::string& filter) {
    const pb::ListPaymentsResponse page = *api.List("include_total_size: true " + filter);
    EXPECT_EQ(page.total_size(), page.payments_size());
    return page.payments_size() == 1 ? page.payments(0).id() : absl::StrCat(page.payments_size());
  };
  EXPECT_EQ(only("status: PAYMENT_STATUS_REQUIRES_ACTION"), waiting);
  EXPECT_EQ(only("status: PAYMENT_STATUS_PROCESSING"), debit);
  EXPECT_EQ(only("status: PAYMENT_STATUS_REQUIRES_ACTION reference: 'r'"), waiting);
  EXPECT_EQ(only("status: PAYMENT_STATUS_PROCESSING reference: 'r'"), "0");
  EXPECT_EQ(only(""), "2");
  EXPECT_EQ(api.Create("again", "amount: 1 reference: 'r'").outcome(),
            "ALREADY_EXISTS REFERENCE_ALREADY_USED");
}

TEST_F(Authentication, AHoldFollowsAndSaysWhenItLapses) {
  const Api api = StartSyncing();
  const std::string id =
      api.Create("K", "amount: 1000 capture_method: CAPTURE_METHOD_MANUAL")->payment().id();
  ASSERT_TRUE(api.Call(&pb::PaymentService::Stub::ConfirmPayment,
                       absl::StrCat("id: '", id, "' payment_method: '", kCard,
                                    "' return_url: ' HTTPS://a.example '"),
                       "K")
                  .ok());
  ASSERT_TRUE(Authenticate(*api.Wait(id)));
  Await("the sync", [&] { return api.Get(id)->status() == pb::PAYMENT_STATUS_AUTHORIZED; });
  EXPECT_EQ(api.Get(id)->capture_expire_time().seconds(),
            stripe_.book().charges["pi_1"]["payment_method_details"]["card"]["capture_before"]);
  const pb::Payment captured = *api.Wait(api.Capture("K", id)->payment().id());
  EXPECT_TRUE(captured.has_capture_time() && !captured.has_capture_expire_time());
}

TEST_F(Authentication, WithoutAReturnUrlTheCardFailsAndAnAbsentPayerIsDeclared) {
  const Api api = StartWithStripe();
  EXPECT_EQ(Summary(api.Pay(kCard)), "FAILED 0 authentication_required");
  EXPECT_FALSE(stripe_.requests("confirm").back().form.contains("off_session"));
  EXPECT_EQ(Summary(api.Pay(kCard, "amount: 100 off_session: true")),
            "FAILED 0 authentication_required");
  EXPECT_EQ(stripe_.requests("confirm").back().form["off_session"], "true");
  EXPECT_THAT(api.EventTypes(), Not(HasSubstr("requires_action")));
  EXPECT_THAT(api.Create("K", absl::StrCat(kPresent, "off_session: true")).BadFields(),
              ElementsAre("off_session"));
  for (const char* url : {"shop.example", "javascript:alert(1)", "https://", "https:///a",
                          "https://a/b c", "https://a/\\r\\nX: y"})
    EXPECT_THAT(api.Create("K", absl::StrCat("amount: 1 return_url: '", url, "'")).BadFields(),
                ::testing::Contains("return_url"))
        << url;
}

TEST_F(Authentication, APayerWhoComesBackAfterTheEndCannotBeCharged) {
  const Api api = StartWithStripe();
  const pb::Payment failing = api.Pay(kCard, kPresent);
  ASSERT_TRUE(Authenticate(failing, /*succeeds=*/false));
  stripe_.Inject("cancel", Fault::kLoseAnswer);
  EXPECT_EQ(Summary(*api.WaitPastAction(failing.id())), "FAILED 0 authentication_failed");
  EXPECT_FALSE(stripe_.book().PayAgain(failing.processor_reference()));

  const pb::Payment canceled = api.Pay(kCard, kPresent);
  EXPECT_FALSE(api.Cancel("K", canceled.id())->payment().has_next_action());
  EXPECT_EQ(Summary(*api.Wait(canceled.id())), "CANCELED 0");
  EXPECT_FALSE(Authenticate(canceled));
}

TEST_F(Authentication, TheTimeOutFailsThePaymentOnlyOnceStripeHasCanceledIt) {
  const Api api = StartWithStripe({"--action-timeout=1s"});
  stripe_.Inject("cancel", Fault::kBadGateway, 1000);
  const pb::Payment late = api.Pay(kCard, kPresent);
  Await("two tries", [&] { return stripe_.requests("cancel").size() >= 2; });
  EXPECT_EQ(Summary(*api.Get(late.id())), "REQUIRES_ACTION 0");
  stripe_.ClearFaults();
  Await("the time-out", [&] { return !api.Get(late.id())->has_next_action(); });
  EXPECT_EQ(Summary(*api.Get(late.id())), "FAILED 0 authentication_timed_out");
  EXPECT_FALSE(Authenticate(late));
}

TEST_F(Authentication, APayerWhoIsJustQuickerThanTheTimeOutOrACancelHasPaid) {
  const Api api = StartWithStripe({"--action-timeout=2s"});
  const pb::Payment canceled = api.Pay(kCard, kPresent);
  ASSERT_TRUE(Authenticate(canceled));
  ASSERT_TRUE(api.Cancel("K", canceled.id()).ok());
  EXPECT_EQ(Summary(*api.Wait(canceled.id())), "SUCCEEDED 1000 already_captured");
  AwaitPolls();

  // Between the read that finds it overdue and the cancel.
  stripe_.Inject("get", Fault::kHoldAnswer);
  const pb::Payment overdue = api.Pay(kCard, kPresent);
  stripe_.AwaitHeld();
  ASSERT_TRUE(Authenticate(overdue));
  stripe_.Release();
  Await("the end", [&] { return !api.Get(overdue.id())->has_next_action(); });
  EXPECT_EQ(Summary(*api.Get(overdue.id())), "SUCCEEDED 1000");
  EXPECT_THAT(stripe_.requests("cancel"), SizeIs(2));
}

TEST_F(Authentication, WhatWaitsForAPayerOrABankIsNoOwedWorkAndIsSeldomRead) {
  const Api api = StartWithStripe({"--action-timeout=24h"});
  api.Pay(kCard, kPresent);
  const std::string debit =
      api.Create("K", "amount: 1000 payment_method: 'pm_bank_debit'")->payment().id();
  const std::string refund = api.Refund("K", api.Pay("pm_card_pendingRefund").id())->refund().id();
  Await("all to wait", [&] { return sql_.Count(kPolls) == 3; });
  EXPECT_EQ(sql_.Count(kOwed), 0);
  EXPECT_EQ(sql_.Count(kPolls + " AND due_at > now() + '58 min'"), 3);
  EXPECT_EQ(servers_[0].Metric(R"(oncepay_processor_attempts_total{result="waiting"})"), 3);
  EXPECT_EQ(api.Within(absl::Seconds(1)).AwaitRefund(refund).status(),
            pb::REFUND_STATUS_PROCESSING);

  const size_t before = stripe_.requests().size();
  sql_.Run(
      "UPDATE payments SET updated_at = now() - interval '4 days'; "
      "UPDATE jobs SET due_at = now() WHERE kind = 'poll'");
  AwaitPolls();
  EXPECT_THAT(stripe_.requests(), SizeIs(before + 4));
  EXPECT_EQ(sql_.Count(kPolls + " AND due_at > now() + '11 hours'"), 2);

  // With neither a webhook nor a sync.
  stripe_.Edit([](StripeBook& book) {
    EXPECT_TRUE(book.EndDebit("pi_2", true) || book.EndDebit("pi_3", true));
  });
  stripe_.Edit([](StripeBook& book) { book.EndRefund("re_1"); });
  sql_.Run("UPDATE jobs SET due_at = now() WHERE kind = 'poll'");
  EXPECT_EQ(Summary(*api.Wait(debit)), "SUCCEEDED 1000");
  EXPECT_EQ(api.AwaitRefund(refund).status(), pb::REFUND_STATUS_SUCCEEDED);
  EXPECT_EQ(sql_.Count(kAllEvents), 8);
}

}  // namespace
}  // namespace oncepay::test
