#include "integration/stripe_fixture.h"

namespace oncepay::test {
namespace {

using Summaries = StripeTest;

TEST_F(Summaries, MoneyCountsWhenItMovesSoAClosedSpanNeverChanges) {
  const Api api = StartWithStripe();
  const auto now = [&] {
    return absl::FromUnixMicros(
        std::stoll(sql_.Value("SELECT (extract(epoch FROM now()) * 1e6)::bigint")));
  };
  std::vector<absl::Time> bounds = {now()};
  const pb::Payment paid = api.Pay("pm_card_visa", "amount: 1000 currency: 'USD'");
  const pb::Payment disputed = api.Pay("pm_card_visa", "amount: 700 currency: 'USD'");
  const pb::Payment held = api.Authorize("pm_card_visa");
  api.Pay("pm_card_chargeDeclined");
  api.As("bob").Pay("pm_card_visa");
  const pb::Refund refund = api.AwaitRefund(api.Refund("K", paid.id(), 300)->refund().id());
  stripe_.Edit([&](StripeBook& book) {
    book.OpenDispute(disputed.processor_reference(), 700, "needs_response");
  });
  DeliverAll();
  bounds.push_back(now());

  ASSERT_TRUE(api.Wait(api.Capture("K", held.id(), 800)->payment().id()).ok());
  stripe_.Edit([&](StripeBook& book) {
    book.EndRefund(refund.processor_reference(), /*fails=*/true);
    book.MoveDispute("du_1", "won");
    book.OpenDispute(paid.processor_reference(), 1000, "warning_needs_response");
  });
  DeliverAll();
  ASSERT_TRUE(api.Redact("K", paid.id()).ok());
  bounds.push_back(now());

  const auto span = [&](int i) {
    return Rows(
        *api.Totals(TimeField("start_time", bounds[i]) + TimeField("end_time", bounds[i + 1])));
  };
  EXPECT_THAT(span(0), ElementsAre("USD 1700 300 700 0 700"));
  EXPECT_THAT(span(1), ElementsAre("JPY 800 0 0 0 800", "USD 0 -300 -700 0 1000"));
  EXPECT_THAT(Rows(*api.OverHttp(servers_[0].http_port()).Totals()),
              ElementsAre("JPY 800 0 0 0 800", "USD 1700 0 0 0 1700"));
  const absl::Time captured = ToTime(paid.capture_time());
  EXPECT_THAT(api.Totals(TimeField("end_time", captured))->totals(), IsEmpty());
  EXPECT_THAT(Rows(*api.Totals(TimeField("start_time", captured) +
                               TimeField("end_time", captured + absl::Nanoseconds(1)))),
              ElementsAre("USD 1000 0 0 0 1000"));
  EXPECT_THAT(api.Totals("start_time { seconds: 2 } end_time { seconds: 1 }").BadFields(),
              ElementsAre("end_time"));
}

TEST_F(Summaries, ASumIsExactUpToWhatFitsAndThenRefused) {
  const Api api = Start({"--max-amount=9223372036854775807"});
  api.Pay("pm_sandbox_ok", "amount: 9223372036854775806");
  api.Pay("pm_sandbox_ok", "amount: 1");
  EXPECT_EQ(api.Totals()->totals(0).captured_amount(), INT64_MAX);
  api.Pay("pm_sandbox_ok", "amount: 1");
  const auto refused = api.Totals();
  EXPECT_EQ(refused.outcome(), "OUT_OF_RANGE TOTAL_TOO_LARGE");
  EXPECT_EQ(refused.ErrorMetadata("currency"), "JPY");
}

}  // namespace
}  // namespace oncepay::test
