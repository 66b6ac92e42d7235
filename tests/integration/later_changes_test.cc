// What Stripe says after its first answer, by webhook and in its list of events.

#include <csignal>

#include "integration/stripe_fixture.h"

namespace oncepay::test {
namespace {

using LaterChanges = StripeTest;
using StripeWebhooks = StripeTest;
using Sync = StripeTest;

constexpr const char* kExceeds = "FAILED_PRECONDITION AMOUNT_EXCEEDS_AVAILABLE";

TEST_F(LaterChanges, CapturesCancelsAndRefundsMadeAtStripeAppear) {
  const Api api = StartWithStripe();
  const pb::Payment captured = api.Authorize("pm_card_visa");
  const pb::Payment canceled = api.Authorize("pm_card_visa");
  const pb::Payment lapsed = api.Authorize("pm_card_visa");
  stripe_.Edit([](StripeBook& book) {
    book.Apply("capture", "pi_1", {{"amount_to_capture", "700"}});
    book.Apply("cancel", "pi_2", {});
    book.LapseHold("pi_3");
  });
  RefundOutside(captured, 200);
  DeliverAll();
  EXPECT_EQ(Summary(*api.Get(captured.id())), "SUCCEEDED 700");
  EXPECT_EQ(Summary(*api.Get(canceled.id())), "CANCELED 0");
  EXPECT_EQ(Summary(*api.Get(lapsed.id())), "CANCELED 0 authorization_expired");
  EXPECT_EQ(api.Get(captured.id())->refunded_amount(), 200);
  const pb::Refund outside = api.ListRefunds("payment_id: '" + captured.id() + "'")->refunds(0);
  EXPECT_TRUE(outside.external());
  EXPECT_EQ(outside.processor_reference(), "re_1");
  const pb::Refund rest = api.Refund("K", captured.id())->refund();
  EXPECT_EQ(rest.amount(), 500);
  EXPECT_FALSE(api.AwaitRefund(rest.id()).external());
}

TEST_F(LaterChanges, AHoldLapsesWithNeitherWebhookNorSync) {
  const Api api = StartWithStripe();
  stripe_.Edit([](StripeBook& book) { book.hold_seconds = 1; });
  const std::string id = api.Authorize("pm_card_visa").id();
  // Stripe's word counts, not our clock.
  Await("a poll", [&] { return sql_.Count(kPolls + " AND due_at > now() + '1 min'") == 1; });
  EXPECT_EQ(Summary(*api.Get(id)), "AUTHORIZED 0");
  stripe_.Edit([](StripeBook& book) { book.LapseHold("pi_1"); });
  sql_.Run("UPDATE jobs SET due_at = now() WHERE kind = 'poll'");
  Await("the lapse", [&] { return Summary(*api.Get(id)) == "CANCELED 0 authorization_expired"; });
}

TEST_F(LaterChanges, ARefundThatFailsAfterItSucceededCanBeMadeAgain) {
  const Api api = StartWithStripe();
  const std::string id = api.Pay("pm_card_refundFail").id();
  const pb::Refund refund = api.AwaitRefund(api.Refund("1", id, {}, "return-1")->refund().id());
  EXPECT_EQ(refund.status(), pb::REFUND_STATUS_SUCCEEDED);
  EXPECT_EQ(api.Refund("2", id).outcome(), kExceeds);
  stripe_.Edit([](StripeBook& book) { book.EndRefund("re_1"); });
  DeliverAll();
  EXPECT_EQ(api.GetRefund(refund.id())->failure_code(), "expired_or_canceled_card");
  EXPECT_THAT(api.EventTypes(), ::testing::EndsWith("refund.succeeded refund.failed"));
  EXPECT_EQ(api.Refund("2", id, {}, "return-1")->refund().amount(), 1000);
}

TEST_F(LaterChanges, ARefundAtStripeThatRacesOursIsRecordedBesideIt) {
  const Api api = StartWithStripe();
  const pb::Payment paid = api.Pay("pm_card_visa");
  stripe_.Inject("refund", Fault::kBadGateway, 1000);
  const std::string ours = api.Refund("K", paid.id())->refund().id();
  RefundOutside(paid, 600);
  DeliverAll();
  EXPECT_EQ(api.Get(paid.id())->refunded_amount(), 600);
  EXPECT_EQ(api.Refund("more", paid.id(), 1).outcome(), kExceeds);
  stripe_.ClearFaults();
  EXPECT_EQ(api.AwaitRefund(ours).status(), pb::REFUND_STATUS_FAILED);
  EXPECT_EQ(api.Refund("more", paid.id())->refund().amount(), 400);
}

TEST_F(LaterChanges, ADisputeForMoreThanIsLeftIsRecordedAndAWinGivesItBack) {
  const Api api = StartWithStripe();
  const std::string id = api.Pay("pm_card_visa").id();
  api.AwaitRefund(api.Refund("K", id, 400)->refund().id());
  stripe_.Edit([](StripeBook& book) { book.OpenDispute("pi_1", 1000, "warning_needs_response"); });
  DeliverAll();
  const pb::Dispute inquiry = api.Disputes("status: DISPUTE_STATUS_OPEN")->disputes(0);
  EXPECT_TRUE(inquiry.inquiry());
  EXPECT_EQ(inquiry.reason(), "fraudulent");
  EXPECT_EQ(inquiry.evidence_due_time().seconds(), 2'000'000'000);
  EXPECT_EQ(api.Get(id)->disputed_amount(), 0);
  const auto move = [&](const char* status) {
    stripe_.Edit([&](StripeBook& book) { book.MoveDispute("du_1", status); });
    DeliverAll();
    return api.Get(id)->disputed_amount();
  };
  EXPECT_EQ(move("a_status_of_next_year"), 1000);
  EXPECT_EQ(api.Refund("more", id, 1).ErrorMetadata("available"), "0");
  EXPECT_EQ(move("under_review"), 1000);
  EXPECT_EQ(move("lost"), 1000);
  EXPECT_EQ(move("appeal_under_review"), 1000);
  EXPECT_EQ(move("won"), 0);
  EXPECT_THAT(api.EventTypes(),
              ::testing::EndsWith(
                  "refund.succeeded dispute.created dispute.updated dispute.lost dispute.won"));
  const pb::Event lost = api.Events()->events(6);
  EXPECT_EQ(lost.dispute().id(), inquiry.id());
  EXPECT_EQ(lost.related_payment().disputed_amount(), 1000);
  EXPECT_EQ(api.Refund("more", id)->refund().amount(), 600);
}

TEST_F(LaterChanges, DisputesAreListedInPagesAndOnlyToTheirUser) {
  const Api api = StartWithStripe();
  const std::string id = api.Pay("pm_card_visa").id();
  const std::string other = api.Pay("pm_card_visa").id();
  stripe_.Edit([](StripeBook& book) {
    book.page_size = 1;
    for (const char* status : {"warning_closed", "lost", "prevented"})
      book.OpenDispute("pi_1", 300, status);
  });
  DeliverAll();
  EXPECT_EQ(api.Get(id)->disputed_amount(), 300);
  const std::string filter = "page_size: 1 status: DISPUTE_STATUS_CLOSED payment_id: '" + id + "' ";
  const pb::ListDisputesResponse first = *api.Disputes(filter);
  const pb::ListDisputesResponse second =
      *api.Disputes(filter + "page_token: '" + first.next_page_token() + "'");
  EXPECT_NE(first.disputes(0).id(), second.disputes(0).id());
  EXPECT_EQ(second.next_page_token(), "");
  EXPECT_THAT(api.Disputes("payment_id: '" + other + "'")->disputes(), IsEmpty());
  EXPECT_THAT(api.As("bob").Disputes()->disputes(), IsEmpty());
  const std::string get = "id: '" + first.disputes(0).id() + "'";
  EXPECT_THAT(
      *api.OverHttp(servers_[0].http_port()).Call(&pb::PaymentService::Stub::GetDispute, get),
      Equals(first.disputes(0)));
  EXPECT_EQ(api.As("bob").Call(&pb::PaymentService::Stub::GetDispute, get).outcome(),
            "NOT_FOUND DISPUTE_NOT_FOUND");
}

TEST_F(LaterChanges, AnAppealsDeadlineIsLearnedThoughTheDisputeStaysLost) {
  const Api api = StartWithStripe();
  const pb::Payment payment = api.Pay("pm_card_visa");
  stripe_.Edit(
      [&](StripeBook& book) { book.OpenDispute(payment.processor_reference(), 1000, "lost"); });
  DeliverAll();
  stripe_.Edit([](StripeBook& book) {
    book.disputes["du_1"]["evidence_details"]["due_by"] = 2'100'000'000;
    book.MoveDispute("du_1", "appeal_needs_response");
  });
  DeliverAll();
  const pb::Dispute dispute = api.Disputes()->disputes(0);
  EXPECT_EQ(dispute.status(), pb::DISPUTE_STATUS_LOST);
  EXPECT_EQ(dispute.evidence_due_time().seconds(), 2'100'000'000);
  EXPECT_THAT(api.EventTypes(), ::testing::EndsWith("dispute.lost dispute.updated"));
}

TEST_F(LaterChanges, AHoldThatSomebodyElseAbandonsIsNoErrorOfTheProcessors) {
  const Api api = StartWithStripe();
  const pb::Payment held = api.Authorize("pm_card_visa");
  stripe_.Edit([&](StripeBook& book) {
    book.Apply("cancel", held.processor_reference(), {{"cancellation_reason", "abandoned"}});
  });
  DeliverAll();
  EXPECT_EQ(Summary(*api.Get(held.id())), "CANCELED 0");
}

TEST_F(LaterChanges, AReturnPageAsksAgainWhileTheBankHasYetToAnswer) {
  const Api api = StartWithStripe();
  const std::string id =
      api.Create("K",
                 "amount: 1000 payment_method: 'pm_bank_debit' return_url: 'https://shop.example'")
          ->payment()
          .id();
  Await("the bank", [&] { return !api.Get(id)->processor_reference().empty(); });
  stripe_.Edit([](StripeBook& book) { book.EndDebit("pi_1", true); });
  EXPECT_EQ(Summary(*api.WaitPastAction(id)), "SUCCEEDED 1000");
}

TEST_F(LaterChanges, MoneyThatMovesForAFailedPaymentIsADiscrepancyUntilItIsClosed) {
  const Api api = StartWithStripe({"--processor-sync-interval=100ms", "--charge-timeout=3s"});
  stripe_.Inject("confirm", Fault::kFailBeforeActing, 1000);
  const pb::Payment failed = api.Pay("pm_card_visa", "amount: 1000 currency: 'EUR'");
  ASSERT_EQ(Summary(failed), "FAILED 0 charge_timed_out");
  stripe_.Edit([](StripeBook& book) { book.ChargeAfterAll("pi_1"); });
  Await("the alert", [&] { return servers_[0].Metric("oncepay_open_discrepancies") == 1; });
  EXPECT_THAT(*api.Get(failed.id()), Equals(failed));
  EXPECT_THAT(Oncepayd({"discrepancies", "list"}).out,
              AllOf(HasSubstr("charged_after_failure"),
                    HasSubstr(failed.id() + "\tEUR\t10.00\t0.00\tstripe\tpi_1")));
  const Strings close = {"discrepancies", "close", sql_.Value("SELECT id FROM discrepancies"),
                         "--note=Refunded"};
  EXPECT_EQ(Oncepayd(close).exit_code, 0);
  EXPECT_EQ(Oncepayd(close).exit_code, 1);
  stripe_.Edit([](StripeBook& book) { book.ChargeAfterAll("pi_1"); });
  DeliverAll();
  EXPECT_EQ(sql_.Count("discrepancies WHERE closed_at IS NULL"), 0);
}

TEST_F(StripeWebhooks, OnlyARecentSignatureOfOneOfTheSecretsIsAccepted) {
  StartWithStripe({"--stripe-webhook-secret= whsec_old\r"});
  const std::string body = R"({"id": "evt_1", "type": "customer.created"})";
  const auto status = [&](const std::string& signature, std::string_view sent = "") {
    return StripeFake::Deliver(servers_[0].http_port(), sent.empty() ? body : sent, signature);
  };
  const absl::Time now = absl::Now();
  EXPECT_EQ(status(StripeFake::Sign(body)), 200);
  EXPECT_EQ(status("v1=00, v0=00," + StripeFake::Sign(body, now - absl::Seconds(200), "whsec_old")),
            200);
  for (const std::string& wrong : Strings{"", "t=1,v1=", "t=99999999999999999999,v1=0",
                                          StripeFake::Sign(body, now, "whsec_other"),
                                          StripeFake::Sign(body, now - absl::Seconds(301)),
                                          StripeFake::Sign(body, now + absl::Hours(1))})
    EXPECT_EQ(status(wrong), 400) << wrong;
  EXPECT_EQ(status(StripeFake::Sign(body), body + " "), 400);
  EXPECT_EQ(Deliver(std::string(100'000, '[')), 400);
  EXPECT_THAT(servers_[0].program().output(), Not(HasSubstr("whsec_")));
}

TEST_F(StripeWebhooks, AreAskedForAgainWhileTheDatabaseIsAway) {
  Postgres postgres;
  const Server server(postgres.url(), stripe_.Flags(),
                      {absl::StrCat("ONCEPAY_STRIPE_WEBHOOK_SECRET=", StripeFake::kWebhookSecret)});
  const Api api(server.address());
  const pb::Payment paid = api.Pay("pm_card_visa");
  Await("the first sync", [&] { return Sql(postgres.url()).Count(kRestingSyncs) == 2; });
  RefundOutside(paid, 100);
  const std::string event = stripe_.book().events.back().json;
  postgres.Stop();
  EXPECT_EQ(StripeFake::Deliver(server.http_port(), event), 503);
  postgres.Start();
  Await("the resend", [&] { return StripeFake::Deliver(server.http_port(), event) == 200; });
  Await("the refund", [&] { return api.Get(paid.id()).response.refunded_amount() == 100; });
}

TEST_F(StripeWebhooks, RepeatsLiesAndOthersObjectsChangeNothing) {
  const Api api = StartWithStripe();
  const std::string held = api.Authorize("pm_card_visa").id();
  const pb::Payment paid = api.Pay("pm_card_visa");
  stripe_.Edit([](StripeBook& book) {
    book.Apply("create", "",
               {{"amount", "500"}, {"currency", "eur"}, {"payment_method", "pm_card_visa"}});
    EXPECT_EQ(book.Apply("confirm", "pi_3", {{"off_session", "true"}}).status, 200);
  });
  const size_t before = stripe_.requests().size();
  DeliverAll();
  EXPECT_THAT(stripe_.requests(), SizeIs(before)) << "what we hold already needs no read";
  EXPECT_EQ(Deliver(R"({"id": "evt_lie", "type": "payment_intent.succeeded",
                        "data": {"object": {"id": "pi_1", "status": "succeeded", "amount_received": 1000}}})"),
            200);
  RefundOutside(paid, 100);
  DeliverAll();
  const size_t after = stripe_.requests().size();
  DeliverAll();
  EXPECT_THAT(stripe_.requests(), SizeIs(after)) << "a repeat needs no read";
  EXPECT_EQ(Summary(*api.Get(held)), "AUTHORIZED 0");
  EXPECT_EQ(api.EventTypes(),
            "payment.created payment.authorized payment.created payment.succeeded refund.created "
            "refund.succeeded");
}

TEST_F(StripeWebhooks, OneThatComesBeforeOurOwnAnswerIsNotLost) {
  const Api api = StartWithStripe();
  stripe_.Inject("confirm", Fault::kHoldAnswer);
  const std::string id =
      api.Create(
             "K",
             "amount: 1000 payment_method: 'pm_card_visa' capture_method: CAPTURE_METHOD_MANUAL")
          ->payment()
          .id();
  stripe_.AwaitHeld();
  stripe_.Edit([](StripeBook& book) { book.Apply("cancel", "pi_1", {}); });
  EXPECT_EQ(Deliver(stripe_.book().events.back().json), 200);
  stripe_.Release();
  Await("the cancel", [&] { return api.Get(id)->status() == pb::PAYMENT_STATUS_CANCELED; });
}

TEST_F(StripeWebhooks, OneThatOvertakesTheAnswerToARefundSettlesItOnce) {
  const Api api = StartWithStripe();
  const std::string id = api.Pay("pm_card_visa").id();
  stripe_.Inject("refund", Fault::kHoldAnswer);
  const std::string refund = api.Refund("K", id, 300)->refund().id();
  stripe_.AwaitHeld();
  DeliverAll();
  EXPECT_EQ(api.GetRefund(refund)->status(), pb::REFUND_STATUS_SUCCEEDED);
  EXPECT_EQ(sql_.Count(kOwed), 0);
  stripe_.Release();
  ASSERT_EQ(servers_[0].Terminate(), 0);
  EXPECT_EQ(sql_.Value("SELECT refunded_amount FROM payments"), "300");
  EXPECT_EQ(sql_.Count(kAllEvents), 4);
}

TEST_F(StripeWebhooks, OneThatComesDuringAPollLeadsToAnother) {
  const Api api = StartWithStripe();
  const pb::Payment paid = api.Pay("pm_card_visa");
  stripe_.Inject("list_refunds", Fault::kHoldAnswer);
  for (int i = 0; i < 2; ++i) {
    RefundOutside(paid, 100);
    EXPECT_EQ(Deliver(stripe_.book().events.back().json), 200);
    stripe_.AwaitHeld();
  }
  stripe_.Release();
  AwaitPolls();
  EXPECT_EQ(api.Get(paid.id())->refunded_amount(), 200);
}

TEST_F(StripeWebhooks, ThinOnesCountToo) {
  const Api api = StartWithStripe();
  const std::string held = api.Authorize("pm_card_visa").id();
  const pb::Payment paid = api.Pay("pm_card_visa");
  stripe_.Edit([](StripeBook& book) { book.Apply("cancel", "pi_1", {}); });
  EXPECT_EQ(
      Deliver(
          R"({"id": "evt_a", "type": "v1.payment_intent.canceled", "related_object": {"id": "pi_1"}})"),
      200);
  AwaitPolls();
  EXPECT_EQ(Summary(*api.Get(held)), "CANCELED 0");
  RefundOutside(paid, 100);
  EXPECT_EQ(
      Deliver(R"({"id": "evt_b", "type": "v1.refund.created", "related_object": {"id": "re_1"}})"),
      200);
  Await("the refund", [&] { return api.Get(paid.id())->refunded_amount() == 100; });
}

TEST_F(Sync, OneReplicaAtATimeGoesThroughThePagesAndAnotherTakesOver) {
  const Strings flags =
      stripe_.Flags() + Strings{"--processor-sync-interval=100ms", "--processor-timeout=4s"};
  const Api api = StartWithStripe();
  std::vector<pb::Payment> paid;
  paid.reserve(5);
  for (int i = 0; i < 5; ++i) paid.push_back(api.Pay("pm_card_visa"));
  ASSERT_EQ(servers_[0].Terminate(), 0);
  for (const pb::Payment& payment : paid) RefundOutside(payment, 100);
  stripe_.Edit([](StripeBook& book) { book.page_size = 2; });
  stripe_.Inject("list_events", Fault::kNone);
  stripe_.Inject("list_events", Fault::kHoldAnswer);
  Start(flags);
  stripe_.AwaitHeld();
  const size_t held = stripe_.requests("list_events").size();
  servers_[1].program().process().Signal(SIGSTOP);
  const std::string lease_ends =
      sql_.Value("SELECT due_at FROM jobs WHERE subject = 'stripe changes'");
  Start(flags);
  Await("the takeover", [&] { return stripe_.requests("list_events").size() > held; });
  EXPECT_EQ(sql_.Value("SELECT now() >= '" + lease_ends + "'"), "t");
  const auto lists = stripe_.requests("list_events");
  EXPECT_EQ(lists[held].form.at("starting_after"), lists[held - 1].form.at("starting_after"));
  Await("the refunds", [&] { return sql_.Count("payments WHERE refunded_amount = 100") == 5; });
  servers_[1].Kill();
}

TEST_F(Sync, AGapLongerThanStripeKeepsEventsIsReportedAndAQuietMonthIsNot) {
  StartSyncing();
  Await("a cursor", [&] { return sql_.Count("syncs WHERE name = 'stripe changes'") == 1; });
  const auto last_synced = [&](const char* ago) {
    // A pass that is under way would write over the time.
    ASSERT_EQ(servers_[0].Terminate(), 0);
    const std::string of_changes = " WHERE name = 'stripe changes'";
    sql_.Run(absl::StrCat("UPDATE syncs SET pass_began_at = NULL, synced_at = now() - interval '",
                          ago, "'", of_changes));
    servers_[0].Start();
    Await("a pass", [&] {
      return sql_.Count("syncs" + of_changes + " AND synced_at > now() - interval '1 hour'") == 1;
    });
  };
  last_synced("29 days");
  EXPECT_EQ(sql_.Count("discrepancies"), 0);
  last_synced("31 days");
  EXPECT_THAT(Oncepayd({"discrepancies", "list"}).out, HasSubstr("changes_missed"));
  servers_[0].program().AwaitOutput("changes_missed");
}

TEST_F(Sync, WhatCannotBeFetchedOrReadShowsInAMetric) {
  const Api api = StartSyncing();
  const pb::Payment paid = api.Pay("pm_card_visa");
  stripe_.Inject("list_refunds", Fault::kUnauthorized, 1000);
  RefundOutside(paid, 100);
  Await("failed polls", [&] {
    sql_.Run("UPDATE jobs SET due_at = now() WHERE kind = 'poll' AND lease IS NULL");
    return servers_[0].Metric("oncepay_unreadable_payments") == 1;
  });
  stripe_.Inject("list_events", Fault::kUnauthorized, 1000);
  Await("a lag", [&] { return servers_[0].Metric("oncepay_processor_sync_lag_seconds") > 1; });
}

}  // namespace
}  // namespace oncepay::test
