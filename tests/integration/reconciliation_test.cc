#include <nlohmann/json.hpp>

#include "integration/reconciliation_fixture.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;
using ::testing::UnorderedElementsAre;

TEST_F(Reconciliation, EachLineFindsItsPaymentRefundOrDisputeAndWhatWasMissedIsMended) {
  const Api api = StartWithStripe();
  const pb::Payment paid = Pay(api);
  const pb::Payment held =
      api.Pay("pm_card_visa", "amount: 1000 currency: 'USD' capture_method: CAPTURE_METHOD_MANUAL");
  Pay(api.As("bob"));
  const pb::Refund refund = api.AwaitRefund(api.Refund("K", paid.id(), 300)->refund().id());
  // No sync runs, and no webhook comes.
  stripe_.Edit([&](StripeBook& book) {
    book.page_size = 2;
    book.EndRefund(refund.processor_reference(), /*fails=*/true);
    book.OpenDispute(paid.processor_reference(), 400, "lost");
    book.Apply("capture", held.processor_reference(), {{"amount_to_capture", "800"}});
    book.balance.Book("fee", nullptr, -200);
  });
  RefundOutside(held, 50);
  EXPECT_THAT(Found(), IsEmpty());
  EXPECT_THAT(Found(), IsEmpty());

  EXPECT_THAT(LinesOf(api),
              UnorderedElementsAre("charge 1000 60 940 USD", "refund -300 0 -300 USD",
                                   "refund_failure 300 0 300 USD", "dispute -400 1500 -1900 USD",
                                   "charge 800 54 746 USD", "refund -50 0 -50 USD"));
  EXPECT_THAT(LinesOf(api.As("bob")), ElementsAre("charge 1000 60 940 USD"));
  EXPECT_THAT(Rows(*api.Totals()), ElementsAre("USD 1800 50 400 1614 -264"));
  std::map<int64_t, pb::Settlement> by_gross;
  for (std::string token;;) {
    const pb::ListSettlementsResponse page =
        *api.Settlements("page_size: 4 page_token: '" + token + "'");
    for (const pb::Settlement& line : page.settlements()) by_gross[line.gross_amount()] = line;
    token = page.next_page_token();
    if (token.empty()) break;
  }
  EXPECT_THAT(by_gross, SizeIs(6));
  EXPECT_EQ(by_gross[800].payment_id() + by_gross[800].refund_id(), held.id());
  EXPECT_EQ(by_gross[300].refund_id(), refund.id());
  EXPECT_TRUE(api.GetRefund(by_gross[-50].refund_id())->external());
  EXPECT_EQ(by_gross[-400].dispute_id(), api.Disputes()->disputes(0).id());
  EXPECT_THAT(LinesOf(api, TimeField("end_time", absl::Now() - absl::Hours(1))), IsEmpty());
}

TEST_F(Reconciliation, EachKindOfDiscrepancyIsFoundOnceShownToItsUserAndClosed) {
  const Api api = StartWithStripe();
  for (int i = 0; i < 3; ++i) Pay(api);
  const pb::Payment declined = Pay(api, "pm_card_chargeDeclined");
  api.AwaitRefund(api.Refund("K", api.List()->payments(1).id(), 300)->refund().id());
  stripe_.Edit([&](StripeBook& book) {
    book.balance.lines[0].is_hidden = true;
    book.balance.lines[1].amount = 999;
    book.balance.lines[3].is_hidden = true;
    book.refunds.at("re_1")["balance_transaction"] = nullptr;
    book.ChargeAfterAll(declined.processor_reference());
    book.balance.Book("charge", {{"id", "ch_x"}, {"payment_intent", "pi_x"}, {"currency", "usd"}},
                      555, 10);
  });
  const auto all = UnorderedElementsAre(
      "missing_money alice 0 1000 pi_1", "different_amount alice 999 1000 pi_2",
      "missing_money alice 0 -300 re_1", "charged_after_failure alice 1000 0 pi_4",
      "unknown_money  555 0 ch_x");
  EXPECT_THAT(Found(), all);
  EXPECT_THAT(Found(), all);
  Await("the metric", [&] { return servers_[0].Metric("oncepay_open_discrepancies") == 5; });
  EXPECT_THAT(api.Discrepancies()->discrepancies(), SizeIs(4));
  EXPECT_THAT(api.As("bob").Discrepancies()->discrepancies(), IsEmpty());
  EXPECT_EQ(Reconcile({"--during=2020-01"}).exit_code, 0);

  // A line that comes late withdraws its discrepancy, and one that is closed stays so.
  stripe_.Edit([](StripeBook& book) {
    book.balance.lines[0].is_hidden = book.balance.lines[3].is_hidden = false;
  });
  for (const char* kind : {"different_amount", "charged_after_failure", "unknown_money"}) {
    const std::string id =
        sql_.Value(absl::StrCat("SELECT id FROM discrepancies WHERE kind = '", kind, "'"));
    ASSERT_EQ(Oncepayd({"discrepancies", "close", id, "--note", "Looked into"}).exit_code, 0);
  }
  EXPECT_THAT(Found(), IsEmpty());
  EXPECT_THAT(api.Discrepancies()->discrepancies(), IsEmpty());
  EXPECT_EQ(api.Discrepancies("include_closed: true")->discrepancies(1).note(), "Looked into");
  stripe_.Edit([](StripeBook& book) { book.balance.lines[1].amount = 5; });
  EXPECT_THAT(Found(), ElementsAre("different_amount alice 5 1000 pi_2"));
}

TEST_F(Reconciliation, ALackingReversalIsMissingMoneyAndWhatIsClosedStaysSo) {
  const Api api = StartWithStripe();
  Pay(api);
  Pay(api, "pm_card_chargeDeclined");
  stripe_.Edit([](StripeBook& book) {
    book.MoveDispute(book.OpenDispute("pi_1", 1000, "needs_response"), "won");
    book.balance.lines.back().is_hidden = true;
    book.ChargeAfterAll("pi_2");
    book.balance.Book("refund", {{"id", "re_x"}, {"payment_intent", "pi_2"}, {"currency", "usd"}},
                      -400);
  });
  EXPECT_THAT(Found(), UnorderedElementsAre("missing_money alice -1000 0 du_1",
                                            "charged_after_failure alice 600 0 pi_2"));
  sql_.Run("UPDATE discrepancies SET closed_at = now()");
  EXPECT_THAT(Found(), IsEmpty());
  const Ran wrong = Oncepayd({"reconcile", "--processor=sandbox", "--from=2020-01"});
  EXPECT_EQ(wrong.exit_code, 1);
  EXPECT_THAT(wrong.err, HasSubstr("nothing was checked"));
}

TEST_F(Reconciliation, ConvertedAndTwoPartLinesAreKeptAsTheyAreAndRaiseNothing) {
  const Api api = StartWithStripe();
  stripe_.Edit([](StripeBook& book) { book.balance.settlement_currency = "eur"; });
  api.AwaitRefund(api.Refund("K", Pay(api).id(), 400)->refund().id());
  stripe_.Edit([](StripeBook& book) { book.balance.settlement_currency = ""; });
  ASSERT_TRUE(
      api.Wait(api.Capture("K", api.Authorize("pm_card_visa").id(), 800)->payment().id()).ok());
  stripe_.Edit([](StripeBook& book) {
    book.balance.lines.back().amount = 1000;
    book.balance.Book("partial_capture_reversal",
                      {{"id", "re_x"}, {"payment_intent", "pi_2"}, {"currency", "jpy"}}, -200);
  });
  api.Pay("pm_card_visa", "amount: 100 currency: 'ISK'");
  EXPECT_THAT(Found(), IsEmpty());
  EXPECT_THAT(LinesOf(api), UnorderedElementsAre("charge 1250 60 1190 EUR",
                                                 "refund -500 0 -500 EUR", "charge 1000 54 946 JPY",
                                                 "charge -200 0 -200 JPY", "charge 100 3 96 ISK"));
  EXPECT_THAT(Rows(*api.Totals()), ElementsAre("EUR 0 0 0 60 -60", "ISK 100 0 0 3 97",
                                               "JPY 800 0 0 54 746", "USD 1000 400 0 0 600"));
}

TEST_F(Reconciliation, APayoutIsItemizedOnceStripeCanAndItsFailureIsShown) {
  const Api api = StartSyncing();
  const auto await_lines = [&](const std::string& filter, const Strings& lines) {
    Await("the lines", [&] { return LinesOf(api, filter) == lines; });
  };
  Pay(api);
  stripe_.Edit([](StripeBook& book) { book.balance.PayOut("not_applicable"); });
  for (int i = 0; i < 2; ++i) Pay(api.As("bob"));
  api.Pay("pm_card_visa", "amount: 2000 currency: 'USD'");
  stripe_.Edit([](StripeBook& book) {
    book.page_size = 2;
    book.balance.PayOut("in_progress");
  });
  Await("two tries", [&] { return stripe_.requests("get_payout").size() > 3; });
  await_lines("", {"charge 2000 90 1910 USD", "charge 1000 60 940 USD"});
  stripe_.Edit([](StripeBook& book) {
    book.balance.payouts["po_2"]["reconciliation_status"] = "completed";
  });
  await_lines("payout: 'po_2'", {"charge 2000 90 1910 USD po_2"});
  stripe_.Edit([](StripeBook& book) { book.balance.FailPayout("po_2"); });
  await_lines("payout: 'po_2'", {"charge 2000 90 1910 USD po_2 failed"});
  EXPECT_EQ(sql_.Count("discrepancies"), 0);
}

TEST_F(Reconciliation, ItRunsByItselfAndAnotherReplicaGoesOnFromTheLastPage) {
  const Api api = StartWithStripe();
  for (int i = 0; i < 5; ++i) Pay(api);
  ASSERT_EQ(servers_[0].Terminate(), 0);
  stripe_.Edit([](StripeBook& book) {
    book.page_size = 2;
    book.balance.lines[0].amount = 1;
  });
  const std::string list = "list_balance_transactions";
  stripe_.Inject(list, Fault::kNone);
  stripe_.Inject(list, Fault::kHoldAnswer);
  const Strings flags =
      stripe_.Flags() + Strings{"--processor-sync-interval=100ms", "--processor-timeout=4s"};
  Start(flags);
  stripe_.AwaitHeld();
  const size_t held = stripe_.requests(list).size();
  servers_[1].Kill();
  const Api heir = Start(flags);
  Await("the discrepancy", [&] { return !heir.Discrepancies()->discrepancies().empty(); });
  EXPECT_EQ(stripe_.requests(list)[held].form, stripe_.requests(list)[held - 1].form);
  EXPECT_THAT(LinesOf(heir), SizeIs(5));
  stripe_.Inject(list, Fault::kUnauthorized, 10'000);
  Await("the lag", [&] { return servers_[2].Metric("oncepay_reconciliation_lag_seconds") > 1; });
}

TEST_F(Reconciliation, WhatCouldNotBeReadIsNeitherADiscrepancyNorASuccess) {
  const Api api = StartWithStripe();
  RefundOutside(Pay(api), 100);
  stripe_.Inject("list_balance_transactions", Fault::kRateLimit, 2);
  stripe_.Inject("list_refunds", Fault::kBadGateway);
  const Ran ran = Reconcile();
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.err, HasSubstr("unfinished"));
  EXPECT_EQ(sql_.Count("discrepancies"), 0);
  EXPECT_THAT(Found(), IsEmpty());
  for (const auto& [flags, cause] : std::vector<std::pair<Strings, std::string>>{
           {{}, "--from"},
           {{"--from=March"}, "2026-03"},
           {{"--from=2026-03", "--to=2026-03"}, "--during"},
           {{"--from=2026-03", "--time-zone=Mars"}, "--time-zone"}}) {
    const Ran refused = Reconcile(flags);
    EXPECT_EQ(refused.exit_code, 2);
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
}

TEST_F(Reconciliation, TheSandboxHasFeesAndPayoutsAndAgreesWithItself) {
  const Api api = Start({"--processor-sync-interval=100ms"});
  for (const char* method :
       {"pm_sandbox_dispute_won", "pm_sandbox_refunded_outside", "pm_sandbox_declined"})
    Pay(api, method);
  ASSERT_TRUE(api.Refund("K", Pay(api, "pm_sandbox_refund_fails_late").id(), 300).ok());
  Await("the lines", [&] { return LinesOf(api).size() == 8; });
  EXPECT_THAT(Rows(*api.Totals()), ElementsAre("USD 3000 1000 0 1590 410"));
  EXPECT_THAT(LinesOf(api), ::testing::Each(HasSubstr(" USD po_sandbox_2")));
  EXPECT_EQ(Oncepayd({"reconcile", "--processor=sandbox", "--from=2020-01"}).exit_code, 0);
}

TEST_F(Reconciliation, NoPaymentIsPassedOverAmongThousandsOfManyUsers) {
  const Api api = Start();
  ASSERT_TRUE(api.Batch(Items(1000, "amount: 100 payment_method: 'pm_sandbox_ok'")).ok());
  for (int i = 0; i < 60; ++i) Pay(api.As(absl::StrCat("user ", i)), "pm_sandbox_ok");
  Await("the sandbox", [&] { return sql_.Count(kOwed) == 0; });
  ASSERT_EQ(Oncepayd({"reconcile", "--processor=sandbox", "--from=2020-01"}).exit_code, 0);
  EXPECT_EQ(sql_.Count("settlements"), 1060);
  EXPECT_EQ(sql_.Count("comparisons"), 0);
}

}  // namespace
}  // namespace oncepay::test
