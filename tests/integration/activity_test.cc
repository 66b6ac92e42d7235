#include "integration/cli_fixture.h"

namespace oncepay::test {
namespace {

class Activity : public CliTest {
 protected:
  void PayAt(const std::string& time, const std::string& method, const std::string& fields) {
    const pb::Payment payment = api_.Pay(method, fields);
    sql_.Run(absl::StrCat("UPDATE payments SET created_at = '", time,
                          "', captured_at = CASE WHEN captured_amount > 0 THEN timestamptz '", time,
                          "' END WHERE id = '", payment.id(), "'"));
  }
  Got<pb::Activity> Get(const std::string& fields) const {
    return api_.Call(&pb::ReportService::Stub::GetActivity, fields);
  }
  static Strings Days(const pb::Activity& activity) {
    Strings days;
    for (const auto& day : activity.days())
      days.push_back(absl::StrCat(day.date(), " ", day.currency(), " ", day.captured_count(), " ",
                                  day.captured_amount(), " ", day.refunded_amount()));
    return days;
  }
};

TEST_F(Activity, DaysAreThoseOfTheZoneEvenWhenItsClocksChange) {
  // Berlin's 29 March has 23 hours.
  PayAt("2026-03-28 22:59:59Z", "pm_sandbox_ok", "amount: 1 currency: 'EUR'");
  PayAt("2026-03-28 23:00:00Z", "pm_sandbox_ok", "amount: 20 currency: 'EUR'");
  PayAt("2026-03-29 21:59:59Z", "pm_sandbox_ok", "amount: 300 currency: 'EUR'");
  PayAt("2026-03-29 22:00:00Z", "pm_sandbox_ok", "amount: 4000 currency: 'USD'");
  for (const char* method :
       {"pm_sandbox_stolen", "pm_sandbox_insufficient_funds", "pm_sandbox_stolen"})
    PayAt("2026-03-30 12:00Z", method, "amount: 5");
  api_.AwaitRefund(
      api_.Refund("K", api_.List("min_amount: 4000")->payments(0).id(), 7)->refund().id());
  sql_.Run("UPDATE refunds SET updated_at = '2026-03-31 12:00Z'");

  const std::string march = "start_time { seconds: 1772323200 } end_time { seconds: 1775001600 } ";
  const pb::Activity berlin = *Get(march + "time_zone: 'Europe/Berlin'");
  EXPECT_THAT(Days(berlin), ElementsAre("2026-03-28 EUR 1 1 0", "2026-03-29 EUR 2 320 0",
                                        "2026-03-30 USD 1 4000 0", "2026-03-31 USD 0 0 7"));
  EXPECT_THAT(berlin.accounts(),
              ElementsAre(Equals(Given<pb::Activity::Outcomes>(
                                     "account: 'sandbox' succeeded_count: 4 failed_count: 3")
                                     .message)));
  ASSERT_THAT(berlin.declines(), SizeIs(2));
  EXPECT_EQ(absl::StrCat(berlin.declines(0).failure_code(), berlin.declines(0).count()),
            "stolen_card2");
  EXPECT_THAT(Days(*Get(march)), ::testing::Contains("2026-03-28 EUR 2 21 0"));
  EXPECT_EQ(Get(march + "account: 'other'")->ByteSizeLong(), 0);
  EXPECT_EQ(api_.As("bob").Call(&pb::ReportService::Stub::GetActivity, march)->ByteSizeLong(), 0);
  EXPECT_THAT(Oncepay({"report", "days", "--during=2026-03", "--time-zone=Europe/Berlin"}).out,
              ::testing::ContainsRegex("2026-03-29 +EUR +2 +3.20"));

  EXPECT_THAT(Get("time_zone: 'Mars'").BadFields(),
              ElementsAre("start_time", "end_time", "time_zone"));
  EXPECT_THAT(Get("start_time { seconds: 1 } end_time { seconds: 40000000 }").BadFields(),
              ElementsAre("end_time"));
}

TEST_F(Activity, PayoutsComeNewestFirstAndAddUpToTheCallersLines) {
  for (const char* time : {"2026-03-01 12:00Z", "2026-03-02 12:00Z", "2026-03-02 13:00Z"})
    PayAt(time, "pm_sandbox_ok", "amount: 8000 currency: 'EUR'");
  api_.As("bob").Pay("pm_sandbox_ok", "amount: 8000 currency: 'EUR'");
  ASSERT_EQ(Oncepayd({"reconcile", "--processor=sandbox", "--from=2020-01"}).exit_code, 0);
  Strings payouts;
  std::string token;
  do {
    const auto page = api_.Call(&pb::ReportService::Stub::ListPayouts,
                                "page_size: 1 page_token: '" + token + "'");
    for (const pb::Payout& payout : page->payouts())
      payouts.push_back(absl::StrCat(payout.line_count(), " ", payout.net_amount()));
    token = page->next_page_token();
  } while (!token.empty());
  EXPECT_THAT(payouts, ElementsAre("2 15520", "1 7760"));
  EXPECT_THAT(
      api_.Settlements("payment_id: '" + api_.List()->payments(0).id() + "'")->settlements(),
      SizeIs(1));
}

}  // namespace
}  // namespace oncepay::test
