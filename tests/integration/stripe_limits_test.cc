// Stripe's limits on requests, and ours on what it makes us store.

#include "integration/stripe_fixture.h"

namespace oncepay::test {
namespace {

class StripeLimits : public StripeTest {
 protected:
  Api StartWithDefaultRate(std::string_view key) {
    return Start({"--processor=stripe", "--stripe-url", stripe_.url(), "--stripe-api-key",
                  std::string(key)});
  }
};

TEST_F(StripeLimits, AnImportKeepsToTheLimitOfEachEndpoint) {
  stripe_.UseDocumentedLimits();
  stripe_.Edit([](StripeBook& book) { book.AddMethod("pm_real", "pm_card_visa", "cus_1"); },
               StripeFake::kLiveKey);
  const Api api = StartWithDefaultRate(StripeFake::kLiveKey);
  ASSERT_TRUE(
      api.Batch(Items(150, "amount: 999 payment_method: 'pm_real' customer: 'cus_1'")).ok());
  Await("the import", [&] { return sql_.Count("payments WHERE status = 'SUCCEEDED'") == 150; });
  EXPECT_EQ(stripe_.traffic().refused, 0);
  EXPECT_EQ(servers_[0].Metric("oncepay_processor_rate"), 96);
}

TEST_F(StripeLimits, ATestKeyHasTheLowerLimitAndALockTimeOutSlowsNobody) {
  const Api api = StartWithDefaultRate(StripeFake::kApiKey);
  stripe_.Inject("confirm", Fault::kLockTimeout, 2);
  EXPECT_EQ(Summary(api.Pay("pm_card_visa")), "SUCCEEDED 1000");
  EXPECT_EQ(servers_[0].Metric("oncepay_processor_rate"), 24);
  stripe_.Inject("confirm", Fault::kRateLimit);
  api.Pay("pm_card_visa");
  Await("a slowdown", [&] { return servers_[0].Metric("oncepay_processor_rate") < 24; });
}

TEST_F(StripeLimits, AnIdleAccountStaysWithinTheMonthsAllowanceOfReads) {
  StartSyncing();
  const auto reads = [&](const char* action) {
    return static_cast<double>(stripe_.requests(action).size());
  };
  Await("many syncs", [&] { return reads("list_events") >= 60; });
  // A sync that is late lets more reconciliations by, so those are held to the time that passed.
  const double intervals = std::stod(
      sql_.Value("SELECT extract(epoch FROM now() - min(applied_at)) * 10 FROM schema_migrations"));
  constexpr double kIntervalsInAMonth = 31 * 24 * 12;
  EXPECT_LT(stripe_.traffic().reads / intervals * kIntervalsInAMonth, 10'000);
  EXPECT_LE(reads("list_balance_transactions"), 1 + (intervals / 12));
  EXPECT_GT(reads("list_balance_transactions"), 1);
}

TEST_F(StripeLimits, StoredEventsAreForgottenEvenIfNoSyncEverSucceeds) {
  stripe_.Inject("list_events", Fault::kRefuse, 1000);
  const Api api = Start(stripe_.Flags() + Strings{"--stripe-webhook-secret",
                                                  std::string(StripeFake::kWebhookSecret)});
  sql_.Run(
      "INSERT INTO inbox SELECT now() - interval '5 days', 'stripe', 'old' || n FROM "
      "generate_series(1, 100) n");
  RefundOutside(api.Pay("pm_card_visa"), 100);
  DeliverAll();
  EXPECT_EQ(sql_.Count("inbox WHERE id LIKE 'old%'"), 0);
  EXPECT_GT(sql_.Count("inbox"), 0);
}

}  // namespace
}  // namespace oncepay::test
