// A charge is made soon or not at all, and the caller can stop one that has not been sent.

#include "integration/stripe_fixture.h"

namespace oncepay::test {
namespace {

constexpr const char* kCharge = "amount: 1000 payment_method: 'pm_card_visa' ";
constexpr const char* kTimedOut = "FAILED 0 charge_timed_out";

class ChargeTime : public StripeTest {
 protected:
  static std::string Begin(const Api& api, const std::string& key, const std::string& more = "") {
    return api.Create(key, kCharge + more)->payment().id();
  }
  void RunOutOfTime() { sql_.Run("UPDATE jobs SET begin_by = now() WHERE action = 'charge'"); }
  void EndBackoff() {
    sql_.Run(
        "UPDATE jobs SET due_at = now() WHERE kind = 'operation' AND due_at > now() AND lease IS "
        "NULL");
  }
  void AwaitRequests(const char* action, size_t count) {
    Await(action, [&] { return stripe_.requests(action).size() >= count; });
  }
};

TEST_F(ChargeTime, EachChargeShowsItsOwnTimeFromTheCallThatStartsIt) {
  const Api api = StartWithStripe();
  stripe_.SetDown(true);
  const auto allowed = [&](const pb::Payment& answer) {
    EXPECT_THAT(*api.Get(answer.id()), Equals(answer));
    return ToTime(answer.charge_expire_time()) - ToTime(answer.update_time());
  };
  const pb::Payment checkout = api.Create("K", kCharge)->payment();
  EXPECT_EQ(allowed(checkout), absl::Minutes(10));
  EXPECT_THAT(api.Create("K", kCharge)->payment(), Equals(checkout));
  EXPECT_THAT(api.Events()->events(0).payment(), Equals(checkout));
  EXPECT_EQ(allowed(api.Create("renewal", absl::StrCat(kCharge, "off_session: true"))->payment()),
            absl::Hours(24));
  EXPECT_EQ(allowed(api.Batch(Item("item", kCharge))->results(0).response().payment()),
            absl::Hours(24));
  const pb::Payment pending = api.Create("pending")->payment();
  EXPECT_FALSE(pending.has_charge_expire_time());
  EXPECT_EQ(allowed(api.Confirm("K", pending.id(), "pm_card_visa")->payment()), absl::Minutes(10));
  stripe_.SetDown(false);
  EXPECT_FALSE(api.Wait(checkout.id())->has_charge_expire_time());
}

TEST_F(ChargeTime, AChargeThatWasNeverSentIsCanceledOrTimesOutWithNoProcessorAndIsNotMadeLater) {
  const Api api = StartWithStripe();
  stripe_.SetDown(true);
  const std::string canceled = Begin(api, "canceled", "reference: 'order-1'");
  const std::string late = Begin(api, "late");
  AwaitRequests("create", 4);
  EXPECT_EQ(Summary(api.Cancel("K", canceled)->payment()), "CANCELED 0");
  EXPECT_TRUE(api.Create("again", "amount: 1 reference: 'order-1'").ok());
  ASSERT_EQ(servers_[0].Terminate(), 0);

  RunOutOfTime();
  stripe_.SetDown(false);
  servers_[0].Start();
  const pb::Payment ended = *Api(servers_[0].address()).Wait(late);
  EXPECT_EQ(Summary(ended), kTimedOut);
  EXPECT_THAT(ended.failure_message(), HasSubstr("not been charged"));
  EXPECT_THAT(stripe_.book().intents, IsEmpty());
}

TEST_F(ChargeTime, TheFlagEndsAChargeDuringTheOutageEvenOnAReplicaThatStartedInIt) {
  stripe_.SetDown(true);
  const Api api = Start(stripe_.Flags() + Strings{"--charge-timeout=1s"});
  const std::string renewal = Begin(api, "renewal", "off_session: true");
  const pb::Payment ended = api.Pay("pm_card_visa");
  EXPECT_EQ(Summary(ended), kTimedOut);
  EXPECT_GE(ToTime(ended.update_time()), ToTime(ended.create_time()) + absl::Seconds(1));
  stripe_.SetDown(false);
  EXPECT_EQ(Summary(*api.Wait(renewal)), "SUCCEEDED 1000");
  EXPECT_THAT(stripe_.book().intents, SizeIs(1));
}

TEST_F(ChargeTime, TheBackgroundFlagEndsRenewalsAndBatchItemsOnly) {
  stripe_.SetDown(true);
  const Api api = Start(stripe_.Flags() + Strings{"--background-charge-timeout=1s"});
  const std::string checkout = Begin(api, "checkout");
  const std::string item = api.Batch(Item("item", kCharge))->results(0).response().payment().id();
  EXPECT_EQ(Summary(*api.Wait(Begin(api, "renewal", "off_session: true"))), kTimedOut);
  EXPECT_EQ(Summary(*api.Wait(item)), kTimedOut);
  stripe_.SetDown(false);
  EXPECT_EQ(Summary(*api.Wait(checkout)), "SUCCEEDED 1000");
}

TEST_F(ChargeTime, NoOutageOfAnyLengthOrKindFailsAChargeWithinItsTime) {
  const Api api = StartWithStripe();
  int round = 0;
  for (const Fault fault :
       {Fault::kBadGateway, Fault::kFailBeforeActing, Fault::kDependencyFails}) {
    for (const char* action : {"create", "confirm"}) {
      stripe_.Inject(action, fault, fault == Fault::kBadGateway ? 14 : 3);
      const std::string id = Begin(api, Key(++round), "off_session: true");
      Await("the end", [&] {
        EndBackoff();
        return sql_.Count(kOwed) == 0;
      });
      EXPECT_EQ(Summary(*api.Get(id)), "SUCCEEDED 1000") << action << static_cast<int>(fault);
    }
  }
  EXPECT_EQ(stripe_.book().Charges(), round);
}

TEST_F(ChargeTime, AConfirmThatMayHaveArrivedIsNeitherGuessedNorSentAgainOnceItsTimeIsOver) {
  const Api api = StartWithStripe();
  stripe_.Inject("get", Fault::kBadGateway, 1000);
  stripe_.Inject("confirm", Fault::kLoseAnswer);
  const std::string charged = Begin(api, "charged");
  AwaitRequests("confirm", 1);
  stripe_.Inject("confirm", Fault::kBadGateway);
  const std::string uncharged = Begin(api, "uncharged");
  AwaitRequests("confirm", 2);
  RunOutOfTime();
  AwaitRequests("get", stripe_.requests("get").size() + 4);
  EXPECT_EQ(sql_.Count("payments WHERE status = 'PROCESSING'"), 2);

  ASSERT_EQ(servers_[0].Terminate(), 0);
  stripe_.ClearFaults();
  servers_[0].Start();
  const Api again(servers_[0].address());
  EXPECT_EQ(Summary(*again.Wait(charged)), "SUCCEEDED 1000");
  EXPECT_EQ(Summary(*again.Wait(uncharged)), kTimedOut);
  EXPECT_EQ(stripe_.book().intents.at("pi_2")["status"], "canceled");
  EXPECT_THAT(stripe_.requests("confirm"), SizeIs(2));
}

TEST_F(ChargeTime, OnceThePayerIsAskedOrTheMoneyHeldTheChargesTimeNoLongerCounts) {
  const Api api = StartWithStripe({"--charge-timeout=5s"});
  const pb::Payment asked =
      api.Pay("pm_card_authenticationRequired", "amount: 1000 return_url: 'https://shop.example'");
  const pb::Payment held = api.Authorize("pm_card_visa");
  // A later charge's end shows that their time is over too.
  stripe_.SetDown(true);
  ASSERT_TRUE(api.Capture("K", held.id()).ok());
  ASSERT_EQ(Summary(api.Pay("pm_card_visa")), kTimedOut);
  stripe_.SetDown(false);
  stripe_.Edit([&](StripeBook& book) { book.Authenticate(asked.processor_reference(), true); });
  EXPECT_EQ(Summary(*api.WaitPastAction(asked.id())), "SUCCEEDED 1000");
  EXPECT_EQ(Summary(*api.Wait(held.id())), "SUCCEEDED 1000");
}

TEST_F(ChargeTime, ACancelThatCrossesTheIntentsCreationLeavesItUnconfirmed) {
  stripe_.Inject("create", Fault::kHoldAnswer);
  const Api api = StartWithStripe();
  const std::string id = Begin(api, "K");
  stripe_.AwaitHeld();
  EXPECT_EQ(Summary(api.Cancel("K", id)->payment()), "CANCELED 0");
  stripe_.Release();
  EXPECT_EQ(Summary(api.Pay("pm_card_visa")), "SUCCEEDED 1000");
  EXPECT_THAT(stripe_.requests("confirm"), SizeIs(1));
}

struct Crossing {
  const char* fields;
  const char* end;
  const char* intent;
};
class CancelCrossesConfirm : public ChargeTime, public ::testing::WithParamInterface<Crossing> {};
INSTANTIATE_TEST_SUITE_P(
    Each, CancelCrossesConfirm,
    ::testing::Values(
        Crossing{"payment_method: 'pm_card_visa'", "SUCCEEDED 1000 already_captured", "succeeded"},
        Crossing{"payment_method: 'pm_card_visa' capture_method: 2", "CANCELED 0", "canceled"},
        Crossing{"payment_method: 'pm_card_chargeDeclined'", "CANCELED 0", "canceled"},
        Crossing{"payment_method: 'pm_card_authenticationRequired' return_url: 'https://a.example'",
                 "CANCELED 0", "canceled"}),
    [](const auto& given) { return absl::StrCat(given.index); });

TEST_P(CancelCrossesConfirm, AndTheProcessorsWordWins) {
  stripe_.Inject("confirm", Fault::kHoldAnswer);
  const Api api = StartWithStripe({"--processor-timeout=120s"});
  const std::string id =
      api.Create("K", absl::StrCat("amount: 1000 ", GetParam().fields))->payment().id();
  stripe_.AwaitHeld();
  EXPECT_EQ(Summary(api.Cancel("K", id)->payment()), "PROCESSING 0");
  EXPECT_EQ(api.Cancel("second", id).outcome(), kWrongStatus);
  stripe_.Release();
  EXPECT_EQ(Summary(*api.Wait(id)), GetParam().end);
  EXPECT_EQ(stripe_.book().intents.at("pi_1")["status"], GetParam().intent);
  EXPECT_EQ(sql_.Count(kAllEvents), 2);
}

TEST_F(ChargeTime, ADebitThatABankHasTakenOnGoesOnAfterACancel) {
  const Api api = StartWithStripe();
  const std::string id =
      api.Create("K", "amount: 1000 payment_method: 'pm_bank_debit'")->payment().id();
  Await("the bank", [&] { return sql_.Count(kOwed) == 0; });
  ASSERT_TRUE(api.Cancel("K", id).ok());
  Await("Stripe's word", [&] { return sql_.Count(kOwed) == 0; });
  EXPECT_THAT(stripe_.requests("cancel"), SizeIs(1));
  stripe_.Edit([](StripeBook& book) { book.EndDebit("pi_1", true); });
  DeliverAll();
  EXPECT_EQ(Summary(*api.Get(id)), "SUCCEEDED 1000");
}

TEST_F(ChargeTime, TheSandboxsUnknownStaysUnknown) {
  const Api api = Start({"--charge-timeout=2s"});
  const auto begin = [&](const char* key) {
    return api.Create(key, "amount: 1 payment_method: 'pm_sandbox_unknown'")->payment();
  };
  begin("late");
  const pb::Payment canceled = begin("canceled");
  Await("both to be sent", [&] { return sql_.Count(kOwed + " AND tries > 0") == 2; });
  EXPECT_EQ(Summary(api.Cancel("K", canceled.id())->payment()), "PROCESSING 0");
  Await("a try after its time", [&] {
    return sql_.Count(kOwed + " AND lease IS NULL AND due_at > begin_by + '2 s'") == 1;
  });
  EXPECT_EQ(sql_.Count("payments WHERE status = 'PROCESSING'"), 2);
}

}  // namespace
}  // namespace oncepay::test
