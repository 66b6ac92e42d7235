// Totals and payouts, with the odder lines of Stripe's book.

#include <future>

#include "integration/reconciliation_fixture.h"

namespace oncepay::test {
namespace {

using ::testing::UnorderedElementsAre;

class Books : public Reconciliation {
 protected:
  static pb::Payment PayFifty(const Api& api, const std::string& more = "") {
    return api.Pay("pm_card_visa", "amount: 5000 currency: 'EUR' " + more);
  }
  std::string Dispute(const pb::Payment& payment, const char* status) {
    std::string id;
    stripe_.Edit([&](StripeBook& book) {
      id = book.OpenDispute(payment.processor_reference(), 5000, status);
    });
    return id;
  }
  void MoveFunds(const std::string& dispute, int64_t amount) {
    stripe_.Edit([&](StripeBook& book) { book.MoveDisputeFunds(dispute, amount); });
  }
};

TEST_F(Books, APayoutEndsAtWhatReachedTheBankForItsOnlyUserAndForOperators) {
  const Api api = StartWithStripe();
  api.Pay("pm_card_visa", "amount: 8000 currency: 'USD' reference: 'order-1'");
  ASSERT_TRUE(api.As("carol").Create("only pending").ok());
  stripe_.Edit([](StripeBook& book) {
    book.balance.lines[0].fee = 100;
    book.balance.BookOwn("fee", -1200);
    book.balance.PayOut();
  });
  EXPECT_THAT(Found(), IsEmpty());
  const char* payout = "payout: 'po_1'";
  const auto report = [&] {
    return RunProgram({"oncepay", "--address", servers_[0].address(), "-H", "X-User-Id: alice",
                       "report", "payout", "po_1"});
  };
  EXPECT_THAT(LinesOf(api, payout),
              UnorderedElementsAre("charge 8000 100 7900 USD po_1", "fee -1200 0 -1200 USD po_1"));
  EXPECT_FALSE(api.Settlements(payout)->payout_has_other_lines());
  EXPECT_THAT(report().out, AllOf(HasSubstr("67.00"), HasSubstr("12.00")));
  EXPECT_THAT(LinesOf(api.As("carol"), payout), IsEmpty());
  EXPECT_THAT(api.Settlements()->settlements(), SizeIs(1));
  EXPECT_EQ(api.Settlements()->settlements(0).reference(), "order-1");

  Pay(api.As("bob"));
  EXPECT_THAT(LinesOf(api, payout), ElementsAre("charge 8000 100 7900 USD po_1"));
  EXPECT_TRUE(api.Settlements(payout)->payout_has_other_lines());
  EXPECT_THAT(report().out, Not(HasSubstr("12.00")));
  const Ran whole = Oncepayd({"payouts", "show", "po_1"});
  EXPECT_THAT(whole.out, AllOf(HasSubstr("charge\talice"), HasSubstr("-12.00")));
  EXPECT_THAT(whole.err, HasSubstr("Paid out: 67.00 USD"));
}

TEST_F(Books, ADisputeCountsWhatItsLinesHaveTaken) {
  const Api api = StartWithStripe();
  const pb::Payment partly_returned = PayFifty(api);
  const pb::Payment prevented = PayFifty(api);
  const pb::Payment changed = PayFifty(api);
  const pb::Payment free = PayFifty(api);
  api.AwaitRefund(api.Refund("K", partly_returned.id(), 2000)->refund().id());
  const std::string lost = Dispute(partly_returned, "lost");
  const std::string open = Dispute(changed, "needs_response");
  MoveFunds(Dispute(prevented, "prevented"), -5000);
  Dispute(free, "prevented");
  DeliverAll();
  ASSERT_EQ(api.Get(changed.id())->disputed_amount(), 5000);
  EXPECT_THAT(api.Refund("refused", changed.id()).status.error_message(),
              HasSubstr("50.00 EUR is disputed"));

  MoveFunds(lost, 2000);
  stripe_.Edit([&](StripeBook& book) { book.ChangeDisputeAmount(open, 4000); });
  DeliverAll();
  for (const auto& [payment, taken] :
       {std::pair(partly_returned, 3000), {prevented, 5000}, {changed, 4000}, {free, 0}}) {
    EXPECT_EQ(api.Get(payment.id())->disputed_amount(), taken);
    EXPECT_EQ(api.Disputes("payment_id: '" + payment.id() + "'")->disputes(0).withdrawn_amount(),
              taken);
  }
  EXPECT_EQ(api.Disputes("payment_id: '" + changed.id() + "'")->disputes(0).amount(), 4000);
  EXPECT_EQ(api.Totals()->totals(0).disputed_amount(), 12000);
  EXPECT_THAT(Found(), IsEmpty());
}

TEST_F(Books, AConvertedDisputesSmallLineIsNoSecondChargebackButAMissingLineIsReported) {
  stripe_.Edit([](StripeBook& book) { book.balance.settlement_currency = "usd"; });
  const Api api = StartWithStripe();
  const std::array payments = {PayFifty(api), PayFifty(api), PayFifty(api)};
  MoveFunds(Dispute(payments[0], "lost"), -40);
  MoveFunds(Dispute(payments[1], "lost"), 2000);
  EXPECT_THAT(Found(), IsEmpty());
  EXPECT_EQ(api.Get(payments[0].id())->disputed_amount(), 5000);
  EXPECT_EQ(api.Get(payments[1].id())->disputed_amount(), 3000);

  const std::string won = Dispute(payments[2], "needs_response");
  stripe_.Edit([&](StripeBook& book) {
    book.MoveDispute(won, "won");
    book.balance.lines.back().is_hidden = true;
  });
  EXPECT_THAT(Found(), ElementsAre("missing_money alice -5000 0 " + won));
}

TEST_F(Books, TheRestOfAHoldThatAnOlderClientHasCapturedIsNoRefund) {
  const Api api = StartWithStripe();
  const pb::Payment held = PayFifty(api, "capture_method: CAPTURE_METHOD_MANUAL");
  stripe_.Edit(
      [&](StripeBook& book) { book.CaptureAsOlderClient(held.processor_reference(), 3000); });
  DeliverAll();
  EXPECT_THAT(Found(), IsEmpty());
  EXPECT_THAT(Rows(*api.Totals()), ElementsAre(StartsWith("EUR 3000 0 0")));

  // As release 0.2.0 recorded it.
  sql_.Run(
      "UPDATE payments SET refunded_amount = 2000;"
      "INSERT INTO refunds (created_at, updated_at, amount, status, user_id, id, payment_id, "
      "currency, processor_reference, failure_code, external) "
      "SELECT now(), now(), 2000, 'SUCCEEDED', user_id, 'ref_' || substr(id, 5), id, currency, "
      "'re_1', '', true FROM payments");
  EXPECT_THAT(Found(), IsEmpty());
  EXPECT_EQ(api.AwaitRefund(api.Refund("K", held.id(), 3000)->refund().id()).status(),
            pb::REFUND_STATUS_SUCCEEDED);
}

TEST_F(Books, TheAccountsOwnLinesAreNoDiscrepancyButAnAdjustmentIs) {
  const Api api = StartWithStripe();
  Pay(api);
  std::string adjustment;
  stripe_.Edit([&](StripeBook& book) {
    for (const char* category :
         {"network_cost", "contribution", "risk_reserved_funds", "payout_minimum_balance_hold",
          "financing_paydown", "next_years_category"})
      book.balance.BookOwn(category, -10, "usd", "adjustment");
    book.balance.BookOwn("topup", 500);
    adjustment = book.balance.BookOwn("other_adjustment", -70);
    book.balance.PayOut();
  });
  EXPECT_THAT(Found(), ElementsAre("unknown_money  -70 0 " + adjustment));
  Tally kinds;
  const auto page = *api.Settlements("payout: 'po_1'");
  for (const pb::Settlement& line : page.settlements()) ++kinds[line.kind()];
  EXPECT_EQ(kinds,
            (Tally{{"charge", 1}, {"fee", 2}, {"reserve", 2}, {"transfer", 2}, {"other", 2}}));
}

TEST_F(Books, APaymentWithHundredsOfRefundsIsComparedInAFewRequests) {
  const Api api = StartWithStripe();
  const pb::Payment paid = PayFifty(api);
  for (int i = 0; i < 300; ++i) RefundOutside(paid, 10);
  stripe_.Edit([](StripeBook& book) { book.balance.lines[150].amount = -11; });
  const int before = stripe_.traffic().reads;
  EXPECT_THAT(Found(), ElementsAre("different_amount alice -11 -10 re_150"));
  EXPECT_LT(stripe_.traffic().reads - before, 40);
}

TEST_F(Books, ASummaryIsFinalOnlyOnceItsFeesHaveBeenFetched) {
  // It has nothing to fetch, and so must hold nothing up.
  Start();
  servers_.clear();
  sql_.Run("DELETE FROM syncs");
  const Api api = StartWithStripe();
  Pay(api);
  // Stripe's lines can be two minutes late, so the payment moves into the past.
  const absl::Time then = absl::Now() - absl::Minutes(30);
  sql_.Run(
      "UPDATE payments SET captured_at = now() - interval '1 hour';"
      "UPDATE accounts SET lines_through = now() - interval '2 hours';"
      "UPDATE schema_migrations SET applied_at = now() - interval '2 hours'");
  stripe_.Edit([](StripeBook& book) { book.balance.lines[0].created -= 3600; });
  const pb::Summary early = *api.Totals(TimeField("end_time", then));
  EXPECT_THAT(Rows(early), ElementsAre("USD 1000 0 0 0 1000"));
  EXPECT_FALSE(early.final());

  sql_.Run("DELETE FROM syncs");
  pb::Summary late;
  Await("the summary", [&] { return (late = *api.Totals(TimeField("end_time", then))).final(); });
  EXPECT_THAT(Rows(late), ElementsAre("USD 1000 0 0 60 940"));
  EXPECT_FALSE(api.Totals()->final());
  EXPECT_FALSE(api.Totals(TimeField("end_time", absl::Now()))->final());
}

TEST(BooksAndAStandby, NoSummaryIsFinalWhileACommitWithinItIsStillToShow) {
  Postgres primary;
  const auto standby = primary.AddSynchronousStandby();
  const Server server(primary.url(), {"--processor-sync-interval=100ms"});
  const Api api(server.address());
  const std::string id = api.Pay("pm_sandbox_ok").id();
  Sql sql(primary.url());
  Await("its fee", [&] { return sql.Count("settlements") == 1; });
  standby->Stop();
  // Stands for any movement whose commit waits.
  auto waiting = std::async([&] {
    Sql(primary.url())
        .Run("INSERT INTO chargeback_movements VALUES (now(), 400, 'alice', '" + id + "', 'JPY')");
  });
  Await("the commit to wait", [&] {
    return sql.Count(
               "pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE 'INSERT INTO "
               "chargeback%'") == 1;
  });
  const std::string span = TimeField("end_time", absl::Now());
  const auto early = api.Totals(span);
  EXPECT_THAT(Rows(*early), ElementsAre("JPY 1000 0 0 30 970"));
  EXPECT_FALSE(early->final());

  standby->Start();
  waiting.get();
  Got<pb::Summary> late;
  Await("the summary", [&] { return (late = api.Totals(span)).response.final(); });
  EXPECT_THAT(Rows(*late), ElementsAre("JPY 1000 0 400 30 570"));
}

}  // namespace
}  // namespace oncepay::test
