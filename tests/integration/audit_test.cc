#include "integration/staff_fixture.h"
#include "support/accounts.h"

namespace oncepay::test {
namespace {

using Audit = StaffTest;

TEST_F(Audit, EachChangeHasOneEntryAndACreateAReplayAndARefusalHaveNone) {
  const std::string paid =
      alice_.Pay("pm_sandbox_ok", "amount: 1000 payer: 'erika' save_payment_method: true").id();
  const std::string held = alice_.Authorize("pm_sandbox_ok").id();
  const std::string unpaid = alice_.Create("K")->payment().id();
  EXPECT_EQ(Actions(alice_), "key.create");

  const std::string refund = "payment_id: '" + paid + "' amount: 1 reason: 'for erika'";
  const auto refunds = AtOnce(
      8, [&](int) { return alice_.Call(&pb::PaymentService::Stub::CreateRefund, refund, "K"); });
  alice_.AwaitRefund(refunds[0]->refund().id());
  const std::string method = alice_.Get(paid)->saved_method();
  for (int round = 0; round < 2; ++round) {
    EXPECT_FALSE(alice_.Refund("too much", paid, 5000).ok());
    EXPECT_TRUE(alice_.Capture("K", held).ok());
    EXPECT_TRUE(alice_.Cancel("K", unpaid).ok());
    EXPECT_TRUE(alice_.DeleteMethod("K", method).ok());
  }
  EXPECT_EQ(sql_.Count("audit_entries a WHERE a::text ~ 'erika'"), 0);
  ASSERT_TRUE(alice_.Redact("K", paid).ok());
  EXPECT_EQ(
      Actions(alice_),
      "key.create refund.create payment.capture payment.cancel saved_method.delete payment.redact");
  EXPECT_EQ(Actions(alice_, "resource_id: '" + paid + "'"), "refund.create payment.redact");

  const pb::AuditEntry entry =
      Entries(alice_, "resource_id: '" + refunds[0]->refund().id() + "'")->entries(0);
  EXPECT_EQ(entry.actor(), ActorOf(alice_));
  EXPECT_EQ(entry.actor_label(), "Help desk");
  EXPECT_EQ(entry.payment_id(), paid);
  EXPECT_EQ(Actions(alice_,
                    "actor: '" + entry.actor() + "' " +
                        TimeField("end_time", ToTime(entry.create_time()) + absl::Microseconds(1))),
            "refund.create");
  EXPECT_EQ(Actions(bob_), "key.create");
  EXPECT_EQ(Actions(bob_, "resource_id: '" + paid + "'"), "");
  EXPECT_EQ(Actions(operator_, "resource_id: '" + paid + "'"), "refund.create payment.redact");
}

TEST_F(Audit, AChangeWhoseEntryCannotBeWrittenIsNotMade) {
  const std::string paid = alice_.Pay("pm_sandbox_ok").id();
  {
    const Sql holder = Holding("LOCK audit_entries IN SHARE MODE");
    EXPECT_FALSE(alice_.Within(absl::Milliseconds(500)).Refund("K", paid).ok());
    EXPECT_EQ(sql_.Count("refunds"), 0);
  }
  ASSERT_TRUE(alice_.Refund("K", paid).ok());
  EXPECT_EQ(Actions(alice_), "key.create refund.create");
}

TEST_F(Audit, CommandsHaveEntriesThatOnlyOperatorsSee) {
  AddAccount(schema_.url(), "second", {"--processor=sandbox"});
  for (const Strings& command :
       std::vector<Strings>{Strings{"accounts", "disable", "second"} + kWithSecretsKey,
                            Strings{"accounts", "enable", "second"} + kWithSecretsKey,
                            {"staff", "add", "Ann@shop.example", "--scope=operate"},
                            {"staff", "add", "ann@shop.example ", "--user=alice", "--scope=refund"},
                            {"keys", "revoke", ActorOf(bob_)}}) {
    const Ran ran = Oncepayd(command);
    ASSERT_EQ(ran.exit_code, 0) << ran.err;
  }
  EXPECT_THAT(Oncepayd({"staff", "list"}).out, HasSubstr("ann@shop.example\talice\trefund"));
  EXPECT_EQ(Oncepayd({"staff", "remove", "ANN@shop.example"}).exit_code, 0);
  EXPECT_EQ(Oncepayd({"staff", "remove", "ann@shop.example"}).exit_code, 1);
  EXPECT_THAT(Oncepayd({"staff", "add", "ann", "--scope=operate"}).err, HasSubstr("address"));
  EXPECT_THAT(Actions(operator_, "actor: 'oncepayd'"),
              ::testing::EndsWith("key.create account.add account.disable account.enable staff.add "
                                  "staff.update key.revoke staff.remove"));
  EXPECT_THAT(Entries(operator_)->entries(0).actor_label(), HasSubstr("@"));
  EXPECT_EQ(Actions(alice_), "key.create");
}

TEST_F(Audit, EventsSayWhoCausedThemAndEntriesOutliveThem) {
  const Api support = WithKey({"--user=alice", "--scope=refund"});
  const std::string paid = alice_.Pay("pm_sandbox_ok").id();
  alice_.AwaitRefund(support.Refund("K", paid)->refund().id());
  std::map<std::string, std::string> actors;
  const auto feed = alice_.Events();
  for (const pb::Event& event : feed->events()) actors[event.type()] = event.actor();
  EXPECT_EQ(actors, (std::map<std::string, std::string>{{"payment.created", ActorOf(alice_)},
                                                        {"payment.succeeded", "processor"},
                                                        {"refund.created", ActorOf(support)},
                                                        {"refund.succeeded", "processor"}}));

  sql_.Run(
      "UPDATE events SET created_at = now() - interval '400 days'; UPDATE audit_entries SET "
      "created_at = '2020-01-01Z'");
  Start({"--auth=api-key", "--event-retention=30d", "--sweep-interval=20ms"});
  Await("the events to go", [&] { return sql_.Count("events") == 0; });
  EXPECT_EQ(Actions(alice_, "resource_id: '" + paid + "'"), "refund.create");
}

}  // namespace
}  // namespace oncepay::test
