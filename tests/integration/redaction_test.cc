#include "absl/strings/escaping.h"
#include "integration/stripe_fixture.h"

namespace oncepay::test {
namespace {

using Payments = pb::PaymentService::Stub;
using Redaction = StripeTest;
constexpr const char* kOpenWork = "FAILED_PRECONDITION PAYMENT_HAS_OPEN_WORK";

TEST_F(Redaction, NothingOfThePayerIsLeftInADumpAndEveryCallStillReplays) {
  stripe_.Edit([](StripeBook& book) {
    book.AddMethod("pm_card_Erika5", "pm_card_visa", "cus_Erika6");
    book.AddCustomer("cus_Max");
  });
  const Postgres postgres;
  const Server server(postgres.url(), stripe_.Flags() + Strings{"--processor-sync-interval=100ms"});
  const Api api(server.address());
  const std::string create =
      "amount: 1000 reference: 'order-7' description: 'Erika-1' metadata { key: 'Erika-2' value: "
      "'Erika-3' } "
      "customer: 'cus_Erika4' capture_method: CAPTURE_METHOD_MANUAL";
  const std::string id = api.Create("K", create)->payment().id();
  const std::string confirm = "id: '" + id +
                              "' payment_method: 'pm_card_Erika5' customer: 'cus_Erika6' "
                              "return_url: 'https://shop.example/Erika-7'";
  const std::string refund =
      "payment_id: '" + id + "' amount: 5 reason: 'Erika-8' metadata { key: 'a' value: 'Erika-9' }";
  ASSERT_TRUE(api.Wait(api.Call(&Payments::ConfirmPayment, confirm, "K")->payment().id()).ok());
  ASSERT_TRUE(api.Wait(api.Capture("K", id, 800)->payment().id()).ok());
  // More events and keys than are rewritten at once.
  for (int i = 0; i < 70; ++i)
    api.AwaitRefund(api.Call(&Payments::CreateRefund, refund, Key(i))->refund().id());
  stripe_.Edit([](StripeBook& book) { book.OpenDispute("pi_1", 100, "needs_response"); });
  Await("the dispute", [&] { return api.Get(id)->disputed_amount() == 100; });
  const pb::Payment other =
      api.Pay("pm_card_visa", "amount: 100 description: 'Max' customer: 'cus_Max'");
  const pb::ListEventsResponse before = *api.Events("page_size: 1000");
  const auto dump_has = [&](const std::string& text) {
    const std::string dump = RunProgram({"pg_dump", postgres.url()}).out;
    return std::pair(absl::StrContains(dump, text),
                     absl::StrContains(dump, absl::BytesToHexString(text)));
  };
  ASSERT_EQ(dump_has("Erika"), std::pair(true, true));

  const pb::Payment redacted = api.Redact("K", id)->payment();
  EXPECT_EQ(dump_has("Erika"), std::pair(false, false));
  EXPECT_EQ(dump_has("cus_Max"), std::pair(true, true));
  EXPECT_THAT(*api.Get(id), Equals(redacted));
  EXPECT_THAT(*api.Get(other.id()), Equals(other));
  EXPECT_EQ(absl::StrCat(Summary(redacted), " ", redacted.refunded_amount(), " ",
                         redacted.reference(), " ", redacted.processor_reference()),
            "SUCCEEDED 800 350 order-7 pi_1");
  const pb::ListEventsResponse after = *api.Events("page_size: 1000");
  ASSERT_EQ(after.events_size(), before.events_size());
  for (int i = 0; i < after.events_size(); ++i) {
    EXPECT_EQ(after.events(i).id(), before.events(i).id());
    EXPECT_THAT(after.events(i).dispute(), Equals(before.events(i).dispute()));
  }
  EXPECT_THAT(api.Events("page_size: 1000 payment_id: '" + id + "'")->events(),
              SizeIs(before.events_size() - 2));

  ASSERT_TRUE(api.Redact("again", id).ok());
  const auto replay = api.Create("K", create);
  EXPECT_EQ(replay.outcome(), "REPLAY");
  EXPECT_EQ(replay->payment().id() + replay->payment().description(), id);
  EXPECT_TRUE(replay->payment().has_redact_time());
  EXPECT_EQ(api.Call(&Payments::ConfirmPayment, confirm, "K").outcome(), "REPLAY");
  EXPECT_EQ(api.Capture("K", id, 800).outcome(), "REPLAY");
  EXPECT_EQ(api.Call(&Payments::CreateRefund, refund, Key(0)).outcome(), "REPLAY");
  EXPECT_EQ(api.Redact("K", id).outcome(), "REPLAY");
  EXPECT_EQ(api.Create("K", create + " payment_method: 'pm_card_visa'").ErrorMetadata("fields"),
            "payment_method");
  EXPECT_EQ(api.Capture("K", id, 799).outcome(), kReused);
  EXPECT_EQ(stripe_.book().Charges(), 2);
  EXPECT_EQ(dump_has("Erika"), std::pair(false, false));
}

TEST_F(Redaction, OpenWorkIsWaitedForAndAHoldCanStillBeCaptured) {
  const Api api = StartWithStripe();
  const std::string debit =
      api.Create("K", "amount: 100 payment_method: 'pm_bank_debit'")->payment().id();
  EXPECT_EQ(api.Redact("K", debit).outcome(), kOpenWork);
  EXPECT_EQ(api.Redact("K", api.Pay("pm_card_authenticationRequired",
                                    "amount: 100 return_url: 'https://a.example'")
                                .id())
                .outcome(),
            kOpenWork);
  const std::string refunding = api.Pay("pm_card_pendingRefund").id();
  ASSERT_TRUE(api.Refund("K", refunding).ok());
  EXPECT_EQ(api.Redact("K", refunding).outcome(), kOpenWork);
  EXPECT_EQ(api.Get(refunding)->payment_method(), "pm_card_pendingRefund");

  const std::string held = api.Authorize("pm_card_visa").id();
  EXPECT_EQ(api.As("bob").Redact("K", held).outcome(), "NOT_FOUND PAYMENT_NOT_FOUND");
  ASSERT_TRUE(api.Redact("K", held).ok());
  EXPECT_EQ(Summary(*api.Wait(api.Capture("K", held)->payment().id())), "SUCCEEDED 1000");
  EXPECT_EQ(api.Redact("L", api.Pay("pm_card_chargeDeclined").id())->payment().failure_message(),
            "");
}

TEST_F(Redaction, TheProcessorsLaterWordsAreNotKept) {
  const Api api = StartWithStripe();
  const std::string id = api.Create("K")->payment().id();
  ASSERT_TRUE(api.Redact("K", id).ok());
  const pb::Payment declined =
      *api.Wait(api.Confirm("K", id, "pm_card_chargeDeclined")->payment().id());
  EXPECT_EQ(declined.failure_code(), "generic_decline");
  EXPECT_EQ(declined.failure_message(), "");
}

TEST_F(Redaction, NoEventEscapesWhileItIsBeingNumbered) {
  const std::array replicas = {Start(), Start()};
  const auto watch = replicas[0].WatchFrom(0);
  const auto endings = AtOnce(40, [&](int i) -> Ending {
    const Api& api = replicas.at(i % 2);
    return api.Redact(Key(i), api.Create(Key(i), "amount: 1 description: 'Erika'")->payment().id());
  });
  EXPECT_EQ(TallyOf(endings), (Tally{{"OK", 40}}));
  const pb::ListEventsResponse feed = *replicas[1].Events();
  EXPECT_THAT(feed.events(), SizeIs(40));
  EXPECT_THAT(feed.SerializeAsString(), Not(HasSubstr("Erika")));
}

}  // namespace
}  // namespace oncepay::test
