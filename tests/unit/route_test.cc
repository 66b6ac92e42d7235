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

}  // namespace
}  // namespace oncepay::test
