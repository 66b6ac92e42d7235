// What tests/orderings leaves out, since it has no clock.

#include "domain/route.h"

#include "gtest/gtest.h"

namespace oncepay::test {
namespace {

TEST(Route, ABatchItemThatWaitsInOurOwnQueueFailsOverOnlyAfterHalfItsTime) {
  const absl::Time made = absl::FromUnixSeconds(1000);
  const Routing routing({{.name = "first"}, {.name = "second"}}, absl::Seconds(10));
  pb::Payment payment;
  payment.set_id("pay_1");
  payment.set_status(pb::PAYMENT_STATUS_PROCESSING);
  payment.set_authorizes_first(true);
  *payment.mutable_charge_expire_time() = ToTimestamp(made + absl::Hours(24));
  payment.add_fallbacks()->set_account("second");
  pb::Attempt& attempt = *payment.add_attempts();
  attempt.set_status(pb::ATTEMPT_STATUS_OPEN);
  attempt.set_account("first");
  *attempt.mutable_create_time() = ToTimestamp(made);

  const auto attempts_after = [&](absl::Duration age, const Operation& charge) {
    std::vector<Discrepancy> found;
    return Route(payment, {{"pay_1", charge}}, std::nullopt, routing, made + age, found)
        .payment.attempts_size();
  };
  EXPECT_EQ(attempts_after(absl::Hours(11), {.is_awaited = false}), 1);
  EXPECT_EQ(attempts_after(absl::Hours(12), {.is_awaited = false}), 2);
  EXPECT_EQ(attempts_after(absl::Seconds(10), {.tries = 1, .is_awaited = false}), 2);
  EXPECT_EQ(attempts_after(absl::Seconds(9), {}), 1);
  EXPECT_EQ(attempts_after(absl::Seconds(10), {}), 2);
}

TEST(Route, APageThatWasMadeInTimeIsShownAndThenClosedHoweverLateItsUrlComes) {
  const absl::Time made = absl::FromUnixSeconds(1000);
  const Routing routing({{.name = "first"}}, absl::Seconds(10));
  pb::Payment payment;
  payment.set_id("pay_1");
  payment.set_status(pb::PAYMENT_STATUS_PROCESSING);
  payment.set_authorizes_first(true);
  payment.set_hosted_page(true);
  *payment.mutable_charge_expire_time() = ToTimestamp(made + absl::Seconds(1));
  payment.add_attempts()->set_status(pb::ATTEMPT_STATUS_OPEN);
  Operations open = {{"pay_1", Operation{.is_preparing = true, .id = "op_1"}}};
  const auto status_after = [&](absl::Duration age, const std::optional<Outcome>& heard) {
    std::vector<Discrepancy> found;
    const Transition routed =
        Route(payment, open, heard ? std::optional(AttemptWord{0, *heard, "op_1"}) : std::nullopt,
              routing, made + age, found);
    for (const auto& [id, operation] : routed.operations) open[id] = operation;
    payment = routed.payment;
    return NameOf(payment.status());
  };

  EXPECT_EQ(status_after({}, Outcome{.state = Outcome::State::kWaiting, .page = "PL1"}),
            "PROCESSING");
  EXPECT_EQ(status_after(absl::Minutes(20), std::nullopt), "PROCESSING");
  EXPECT_EQ(status_after(absl::Minutes(20), Outcome{.state = Outcome::State::kNeedsPayer,
                                                    .redirect_url = "https://page.example",
                                                    .expire_time = made + absl::Minutes(30)}),
            "REQUIRES_ACTION");
  EXPECT_EQ(status_after(absl::Minutes(30), std::nullopt), "REQUIRES_ACTION");
  EXPECT_EQ(OperationIn(open, "pay_1").value_or(Operation()).kind, OperationKind::kCancel);
}

}  // namespace
}  // namespace oncepay::test
