// A payment's life, with the sandbox processor.

#include <future>

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

using Lifecycle = ServerTest;

constexpr const char* kExceeds = "FAILED_PRECONDITION AMOUNT_EXCEEDS_AVAILABLE";
constexpr const char* kNoProcessor = "FAILED_PRECONDITION PROCESSOR_NOT_CONFIGURED";

TEST_F(Lifecycle, EachStepWritesOneEventAndEachRetryGetsItsFirstAnswer) {
  const Api api = Start();
  const char* request = "amount: 1000 capture_method: CAPTURE_METHOD_MANUAL";
  const pb::Payment created = api.Create("K", request)->payment();
  const std::string& id = created.id();
  const pb::Payment confirming = api.Confirm("K", id, "pm_sandbox_ok")->payment();
  EXPECT_EQ(Summary(confirming), "PROCESSING 0");
  EXPECT_EQ(Summary(*api.Wait(id)), "AUTHORIZED 0");
  const pb::Payment capturing = api.Capture("K", id, 700)->payment();
  EXPECT_EQ(Summary(*api.Wait(id)), "SUCCEEDED 700");
  const pb::Refund refunding = api.Refund("K", id)->refund();
  EXPECT_EQ(api.AwaitRefund(refunding.id()).status(), pb::REFUND_STATUS_SUCCEEDED);
  EXPECT_EQ(api.Get(id)->refunded_amount(), 700);

  EXPECT_THAT(api.Create("K", request)->payment(), Equals(created));
  EXPECT_THAT(api.Confirm("K", id, "pm_sandbox_ok")->payment(), Equals(confirming));
  EXPECT_THAT(api.Capture("K", id, 700)->payment(), Equals(capturing));
  EXPECT_THAT(api.Refund("K", id)->refund(), Equals(refunding));
  EXPECT_EQ(api.Refund("K", id).outcome(), "REPLAY");
  EXPECT_EQ(api.Capture("K", id).outcome(), kReused);
  ASSERT_TRUE(api.Events().ok());
  EXPECT_EQ(sql_.Value("SELECT string_agg(type, ' ' ORDER BY sequence) FROM events"),
            "payment.created payment.processing payment.authorized payment.processing "
            "payment.succeeded refund.created refund.succeeded");
  EXPECT_EQ(sql_.Count(kOwed), 0);
}

TEST_F(Lifecycle, TheSandboxAnswersAsItsPaymentMethodSays) {
  const Api api = Start();
  for (const char* method : {"ok", "slow", "lost", "flaky"})
    EXPECT_EQ(Summary(api.Pay(absl::StrCat("pm_sandbox_", method))), "SUCCEEDED 1000");
  EXPECT_EQ(Summary(api.Pay("pm_sandbox_declined")), "FAILED 0 card_declined");
  EXPECT_EQ(Summary(api.Pay("pm_card_visa")), "FAILED 0 unknown_payment_method");
  const auto capture = [&](const char* method) {
    return Summary(*api.Wait(api.Capture(method, api.Authorize(method).id())->payment().id()));
  };
  EXPECT_EQ(capture("pm_sandbox_capture_refused"), "AUTHORIZED 0 capture_refused");
  EXPECT_EQ(capture("pm_sandbox_hold_lapsed"), "CANCELED 0 authorization_expired");
  EXPECT_EQ(sql_.Count(kOwed), 0);
}

TEST_F(Lifecycle, AmountsAreChecked) {
  const Api api = Start();
  const std::string id = api.Authorize("pm_sandbox_ok").id();
  EXPECT_THAT(api.Capture("K", id, 0).BadFields(), ElementsAre("amount"));
  EXPECT_EQ(api.Capture("K", id, 1001).outcome(), kExceeds);
  EXPECT_EQ(api.Refund("K", id).outcome(), kWrongStatus);
  EXPECT_EQ(Summary(*api.Wait(api.Capture("K", id, 500)->payment().id())), "SUCCEEDED 500");
  EXPECT_THAT(api.Refund("K", id, 0).BadFields(), ElementsAre("amount"));
  EXPECT_EQ(api.Refund("K", id, 501).ErrorMetadata("available"), "500");
  EXPECT_EQ(api.Refund("1", id, 200)->refund().amount(), 200);
  EXPECT_EQ(api.Refund("2", id)->refund().amount(), 300);
  EXPECT_EQ(api.Refund("3", id).outcome(), kExceeds);

  const pb::ListRefundsResponse page = *api.ListRefunds("page_size: 1 payment_id: '" + id + "'");
  EXPECT_EQ(page.refunds(0).amount(), 300);
  EXPECT_EQ(api.ListRefunds("payment_id: '" + id + "' page_token: '" + page.next_page_token() + "'")
                ->refunds(0)
                .amount(),
            200);
  EXPECT_EQ(sql_.Count("refunds"), 2);
}

TEST_F(Lifecycle, TheDatabaseItselfRefusesImpossibleAmounts) {
  Start().Pay("pm_sandbox_ok");
  EXPECT_THAT(sql_.TryRun("UPDATE payments SET captured_amount = 1001").message(),
              HasSubstr("capture_within_amount"));
  EXPECT_THAT(sql_.TryRun("UPDATE payments SET refunded_amount = 600, pending_refund_amount = 600")
                  .message(),
              HasSubstr("refunds_within_capture"));
}

TEST_F(Lifecycle, FailureFreesAnAmountAndAReference) {
  const Api api = Start();
  EXPECT_EQ(api.Pay("pm_sandbox_declined", "amount: 1000 reference: 'r'").status(),
            pb::PAYMENT_STATUS_FAILED);
  const std::string id = api.Pay("pm_sandbox_refund_fails", "amount: 1000 reference: 'r'").id();
  for (const char* key : {"1", "2"}) {
    const pb::Refund refund = api.AwaitRefund(api.Refund(key, id, 1000, "r")->refund().id());
    EXPECT_EQ(refund.status(), pb::REFUND_STATUS_FAILED);
  }
  EXPECT_EQ(api.Get(id)->refunded_amount(), 0);

  const std::string other = api.Pay("pm_sandbox_ok").id();
  const std::string refund_id = api.Refund("3", other, {}, "r")->refund().id();
  ExpireKeys();
  EXPECT_EQ(api.Refund("3", other, {}, "r").ErrorMetadata("resource_id"), refund_id);
  EXPECT_EQ(sql_.Count("refunds"), 3);
}

TEST_F(Lifecycle, AReplicaWithoutTheProcessorRefusesToMoveMoney) {
  const std::string authorized = Start().Authorize("pm_sandbox_ok").id();
  const Api api = Start({"--processor=none"});
  const std::string pending = api.Create("K")->payment().id();
  EXPECT_EQ(api.Create("pm", "amount: 1 payment_method: 'pm_sandbox_ok'").outcome(), kNoProcessor);
  EXPECT_EQ(api.Confirm("K", pending, "pm_sandbox_ok").outcome(), kNoProcessor);
  EXPECT_EQ(api.Capture("K", authorized).outcome(), kNoProcessor);
  EXPECT_EQ(Summary(api.Cancel("K", pending)->payment()), "CANCELED 0");
  EXPECT_EQ(sql_.Count(kOwed), 0);
}

TEST_F(Lifecycle, OneUsersLockedRowDoesNotHoldUpAnothersPayments) {
  // So long that the test fails if a lease is left to run out.
  const Api api = Start({"--processor-timeout=120s"});
  ASSERT_TRUE(api.Batch(Items(600, "amount: 1 payment_method: 'pm_sandbox_slow'")).ok());
  Sql holder = Holding("SELECT 1 FROM payments WHERE user_id = 'alice' FOR UPDATE");
  Await("blocked outcomes",
        [&] { return sql_.Count(kOwed + " AND last_error LIKE '%not be recorded'") > 0; });
  EXPECT_EQ(Summary(api.As("bob").Pay("pm_sandbox_ok")), "SUCCEEDED 1000");
  holder.Run("COMMIT");
  Await("the backlog", [&] { return sql_.Count("payments WHERE status = 'SUCCEEDED'") == 601; });
}

TEST_F(Lifecycle, AnUnknownOutcomeStaysUntilAnOperatorResolvesIt) {
  const Api api = Start({"--key-ttl=1s", "--sweep-interval=10ms"});
  const std::string id =
      api.Create("K", "amount: 1000 payment_method: 'pm_sandbox_unknown'")->payment().id();
  EXPECT_EQ(Summary(*api.Within(absl::Seconds(3)).Wait(id)), "PROCESSING 0");
  const auto park = [&] {
    Await("an idle operation", [&] {
      return sql_.Value(
                 "WITH u AS (UPDATE jobs SET due_at = now() + '1h', created_at = now() - "
                 "interval '1h', tries = 30 WHERE action = 'charge' AND lease IS NULL RETURNING 1) "
                 "SELECT count(*) FROM "
                 "u") == "1";
    });
  };
  park();
  servers_[0].program().AwaitOutput("unknown for too long");
  EXPECT_GE(servers_[0].Metric("oncepay_oldest_owed_work_seconds"), 3600);
  EXPECT_THAT(Oncepayd({"operations", "list", "--older-than=30m"}).out,
              AllOf(HasSubstr(id), HasSubstr("never answers")));
  EXPECT_THAT(Oncepayd({"operations", "list", "--older-than=2h"}).out, Not(HasSubstr(id)));
  EXPECT_EQ(Oncepayd({"operations", "retry", id}).exit_code, 0);
  Await("the retry", [&] { return sql_.Count(kOwed + " AND tries = 31 AND lease IS NULL") == 1; });

  auto waiting = std::async([&] { return api.Wait(id); });
  park();
  EXPECT_EQ(Oncepayd({"operations", "resolve", id, "--as=succeeded", "--processor-reference=ch_1",
                      "--captured-amount=1001"})
                .exit_code,
            2);
  EXPECT_EQ(Oncepayd({"operations", "resolve", id, "--as=Succeeded", "--processor-reference=ch_1"})
                .exit_code,
            0);
  EXPECT_EQ(Summary(*waiting.get()), "SUCCEEDED 1000");
  EXPECT_EQ(Oncepayd({"operations", "resolve", id, "--as=failed"}).exit_code, 1);
  EXPECT_EQ(api.Events()->events(1).payment().processor_reference(), "ch_1");
}

using Resolving = ServerTest;

TEST_F(Resolving, APartialAmountIsSpeltOutAndMustBeConfirmed) {
  const std::string id =
      Start()
          .Create("K", "amount: 4200 currency: 'EUR' payment_method: 'pm_sandbox_unknown'")
          ->payment()
          .id();
  ASSERT_EQ(servers_[0].Terminate(), 0);
  const Strings resolve = {"operations", "resolve", id, "--as=succeeded"};
  EXPECT_THAT(Oncepayd(resolve).err, HasSubstr("--processor-reference"));
  const Strings partial = resolve + Strings{"--processor-reference=ch_1", "--captured-amount=42"};
  EXPECT_THAT(Oncepayd(partial).err, HasSubstr("in minor units, so 42 is 0.42 EUR, of 42.00 EUR"));
  EXPECT_EQ(
      Oncepayd({"operations", "resolve", id, "--as=failed", "--captured-amount=4200"}).exit_code,
      2);
  EXPECT_EQ(sql_.Count(kOwed), 1);
  EXPECT_EQ(Oncepayd(partial + Strings{"--confirm-partial"}).out,
            id + " of 42.00 EUR is now SUCCEEDED, with 0.42 EUR captured.\n");
}

}  // namespace
}  // namespace oncepay::test
