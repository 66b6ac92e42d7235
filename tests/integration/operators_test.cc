#include "integration/staff_fixture.h"

namespace oncepay::test {
namespace {

using Operators = StaffTest;
constexpr const char* kNoScope = "PERMISSION_DENIED SCOPE_MISSING";

TEST_F(Operators, OnlyAKeyThatNamesTheScopeHasIt) {
  EXPECT_TRUE(operator_.Call(&OperatorStub::ListReplicas, "").ok());
  EXPECT_EQ(alice_.Call(&OperatorStub::ListReplicas, "").outcome(), kNoScope);
  EXPECT_EQ(Start().Call(&OperatorStub::ListReplicas, "").outcome(), kNoScope);
  EXPECT_EQ(operator_.Create("K").outcome(), kNoScope);
  // Only a person may name a user.
  const std::string id = alice_.Create("K")->payment().id();
  EXPECT_FALSE(operator_.With("oncepay-user", "alice").Get(id).ok());
}

TEST_F(Operators, AStuckChargeIsListedRetriedAndResolvedOnce) {
  const std::string id =
      alice_.Create("K", "amount: 900 payment_method: 'pm_sandbox_unknown'")->payment().id();
  const std::string named = "id: '" + id + "' ";
  const Api http = operator_.OverHttp(server_.http_port());
  const pb::Operation stuck = http.Call(&OperatorStub::ListOperations, "")->operations().at(0);
  EXPECT_EQ(
      absl::StrCat(stuck.kind(), " ", stuck.user(), " ", stuck.amount(), " ", stuck.payment_id()),
      "charge alice 900 " + id);
  EXPECT_THAT(http.Call(&OperatorStub::ListOperations, "older_than { seconds: 600 }")->operations(),
              IsEmpty());
  Await("a retry between tries",
        [&] { return operator_.Call(&OperatorStub::RetryOperation, named, "K").ok(); });

  const auto resolve = [&](const std::string& fields) {
    return operator_.Call(&OperatorStub::ResolveOperation, named + fields, "K");
  };
  EXPECT_THAT(resolve("outcome: 'paid'").BadFields(), ElementsAre("outcome"));
  const std::string partly =
      "outcome: ' Succeeded' processor_reference: 'ch_1' captured_amount: 800 ";
  Await("a refusal of the amount", [&] {
    return absl::StrContains(resolve(partly).status.error_message(), "confirm_partial");
  });
  Await("the resolution", [&] { return resolve(partly + "confirm_partial: true").ok(); });
  EXPECT_EQ(resolve(partly + "confirm_partial: true").outcome(), "REPLAY");
  EXPECT_EQ(Summary(*alice_.Wait(id)), "SUCCEEDED 800");
  EXPECT_EQ(alice_.Events()->events().rbegin()->actor(), ActorOf(operator_));
  EXPECT_EQ(Actions(alice_, "resource_id: '" + id + "'"), "operation.retry operation.resolve");
}

TEST_F(Operators, AnIdLeadsToItsUser) {
  const pb::Payment paid = bob_.Pay("pm_sandbox_ok");
  const auto owner = [&](const std::string& id) {
    return operator_.Call(&OperatorStub::FindOwner, "id: '" + id + "'");
  };
  for (const std::string& id :
       {paid.id(), paid.processor_reference(), bob_.Refund("K", paid.id())->refund().id()})
    EXPECT_EQ(owner(id)->user() + " " + owner(id)->payment_id(), "bob " + paid.id()) << id;
  EXPECT_EQ(owner(ActorOf(alice_))->user(), "alice");
  EXPECT_EQ(owner("pay_0").outcome(), "NOT_FOUND OWNER_NOT_FOUND");
}

TEST_F(Operators, TheClientShowsAccountsReplicasAndEntries) {
  const Ran key =
      Oncepayd({"keys", "create", "--user=ops", "--scope=operate", "--label=Night shift"});
  const auto shown = [&](const Strings& command) {
    return RunProgram(Strings{"oncepay", "--address", server_.address(), "--api-key", key.out} +
                      command)
        .out;
  };
  EXPECT_THAT(shown({"operator", "accounts"}),
              ::testing::ContainsRegex("sandbox +sandbox +test.* ok"));
  Await("the replica", [&] { return absl::StrContains(shown({"operator", "replicas"}), "yes"); });
  EXPECT_THAT(shown({"whoami"}), ::testing::ContainsRegex("Night shift.*ops.*operate"));
  EXPECT_THAT(shown({"audit", "list"}),
              ::testing::ContainsRegex("key.create +key_[0-9a-f]+ +bob +oncepayd"));
}

}  // namespace
}  // namespace oncepay::test
