#include "integration/fixture.h"

namespace oncepay::test {
namespace {

using Batches = ServerTest;

Strings Outcomes(const pb::BatchCreatePaymentsResponse& response) {
  Strings outcomes;
  for (const auto& result : response.results()) {
    outcomes.push_back(result.has_error()             ? EndingOf(result.error()).outcome()
                       : result.response().replayed() ? "REPLAY"
                                                      : "OK");
  }
  return outcomes;
}

TEST_F(Batches, EachItemHasItsOwnResultAndSharesKeysWithCreatePayment) {
  const Api api = Start();
  const pb::Payment single = api.Create("single")->payment();
  ASSERT_TRUE(api.Void("voided").ok());
  const auto batch = api.Batch(Item("a") + Item("single") + Item("a") + Item("a", "amount: 1") +
                               Item("bad", "amount: 0") + Item("") + Item("a,b") + Item("voided"));
  EXPECT_THAT(Outcomes(*batch), ElementsAre("OK", "REPLAY", "REPLAY", kReused, kInvalidField,
                                            "INVALID_ARGUMENT IDEMPOTENCY_KEY_MISSING",
                                            "INVALID_ARGUMENT IDEMPOTENCY_KEY_INVALID",
                                            "FAILED_PRECONDITION IDEMPOTENCY_KEY_VOIDED"));
  EXPECT_THAT(batch->results(1).response().payment(), Equals(single));
  EXPECT_THAT(api.Create("a")->payment(), Equals(batch->results(0).response().payment()));
  EXPECT_EQ(api.Lookup("a")->state(), pb::KEY_STATE_USED);
  EXPECT_EQ(sql_.Count("payments"), 2);
}

TEST_F(Batches, OfItemsWithOneReferenceTheFirstWins) {
  const Strings outcomes = Outcomes(*Start().Batch(Items(1000, "amount: 1 reference: 'r'")));
  EXPECT_EQ(outcomes.front(), "OK");
  EXPECT_EQ(std::ranges::count(outcomes, "ALREADY_EXISTS REFERENCE_ALREADY_USED"), 999);
  EXPECT_EQ(sql_.Count("payments"), 1);
}

TEST_F(Batches, TheSameBatchSentToTwoReplicasAtOnceCreatesEachPaymentOnce) {
  const std::vector<Api> replicas = {Start(), Start()};
  Tally tally;
  for (const auto& batch : AtOnce(4, [&](int i) { return replicas[i % 2].Batch(Items(1000)); })) {
    for (const std::string& outcome : Outcomes(*batch)) ++tally[outcome];
  }
  EXPECT_EQ(tally, (Tally{{"OK", 1000}, {"REPLAY", 3000}}));
  EXPECT_EQ(sql_.Count("payments"), 1000);
  EXPECT_EQ(Api(servers_[0].address()).Events()->last_sequence(), 1000);
}

TEST_F(Batches, ABatchThatIsTooLargeIsRefusedBeforeItCommits) {
  const Api api = Start();
  EXPECT_THAT(api.Batch("").BadFields(), ElementsAre("items"));
  EXPECT_THAT(api.Batch(Items(1001)).BadFields(), ElementsAre("items"));
  std::string wide = "amount: 1";
  for (int i = 0; i < 8; ++i)
    absl::StrAppend(&wide, " metadata {key: '", i, "' value: '", std::string(500, 'v'), "'}");
  EXPECT_THAT(api.Batch(Items(1000, wide)).status.error_message(), HasSubstr("4 MiB"));
  EXPECT_EQ(sql_.Count("payments"), 0);
}

}  // namespace
}  // namespace oncepay::test
