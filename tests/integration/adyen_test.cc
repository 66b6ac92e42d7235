#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "http/url.h"
#include "integration/accounts_fixture.h"

namespace oncepay::test {
namespace {

using AdyenFault = AdyenFake::Fault;

class Adyen : public AccountsTest {
 protected:
  Api StartWithAdyen(const Strings& flags = {}) {
    Api api = StartWithAccounts(flags);
    AddAdyen(api);
    return api;
  }
  Api StartHearing(const Strings& flags = {}) {
    Api api = StartWithAdyen(flags);
    SendAdyensWebhooks();
    return api;
  }
  // Returns once we have heard of it.
  void Happen(const std::function<void(AdyenBook&)>& change) {
    adyen_.Edit(change);
    adyen_.AwaitDelivered();
    AwaitInbox();
  }
  RestAnswer Browse(const std::string& url) {
    const size_t path = url.find("/processors/");
    return RestConnection(servers_[0].http_port())
        .Send(RenderRequest("GET " + url.substr(path, url.find('#') - path), {}))
        .Receive();
  }
  // The address at which the payer comes back from their bank.
  std::string Authenticate(const std::string& id, bool passes) {
    std::string url;
    adyen_.Edit([&](AdyenBook& book) {
      const std::string psp = book.psps_by_reference.at(id).back();
      url = AddToQuery(book.payments.at(psp).return_url,
                       {{"redirectResult", book.Authenticate(psp, passes)}});
    });
    return url;
  }
  Ran Reconcile() {
    return Oncepayd(Strings{"reconcile", "--from=2020-01", "--account=nl"} + kWithSecretsKey);
  }

  const std::string manual_ = kAtAdyen + "capture_method: CAPTURE_METHOD_MANUAL";
  const std::string present_ = kAtAdyen + "return_url: 'https://shop.example/back'";
};

// With the modifications' own references in its webhooks, and without.
class AdyenReadings : public Adyen, public ::testing::WithParamInterface<bool> {
 protected:
  AdyenReadings() {
    adyen_.Edit([](AdyenBook& book) {
      book.hides_modification_references = book.always_names_original = GetParam();
    });
  }
};
INSTANTIATE_TEST_SUITE_P(Both, AdyenReadings, ::testing::Bool());

TEST_P(AdyenReadings, ChargesHoldsCapturesCancelsAndRefunds) {
  const Api api = StartHearing();
  const pb::Payment paid = api.Pay("adyen_ok", kAtAdyen);
  EXPECT_EQ(Summary(paid) + " " + paid.processor(), "SUCCEEDED 1000 adyen");
  EXPECT_EQ(api.EventTypes(), "payment.created payment.succeeded");
  EXPECT_TRUE(adyen_.book().payments.at(paid.processor_reference()).is_manual);
  adyen_.Edit([](AdyenBook& book) { book.refuses_next_refund = true; });
  EXPECT_EQ(api.AwaitRefund(api.Refund("1", paid.id(), 300)->refund().id()).failure_code(),
            "refund_refused");
  const pb::Refund refund = api.AwaitRefund(api.Refund("2", paid.id(), 300)->refund().id());
  EXPECT_EQ(refund.status(), pb::REFUND_STATUS_SUCCEEDED);
  Happen([&](AdyenBook& book) { book.RefundInCustomerArea(paid.processor_reference(), 100); });
  EXPECT_EQ(api.Get(paid.id())->refunded_amount(), 400);
  Happen([&](AdyenBook& book) { book.ReverseRefund(refund.processor_reference()); });
  EXPECT_EQ(api.Get(paid.id())->refunded_amount(), 100);
  EXPECT_THAT(api.ListRefunds("")->refunds(), SizeIs(3));

  const std::string held = api.Pay("adyen_ok", manual_).id();
  adyen_.Edit([](AdyenBook& book) { book.refuses_next_capture = true; });
  ASSERT_TRUE(api.Capture("1", held, 700).ok());
  EXPECT_EQ(Summary(*api.Wait(held)), "AUTHORIZED 0 capture_refused");
  ASSERT_TRUE(api.Capture("2", held, 700).ok());
  EXPECT_EQ(Summary(*api.Wait(held)), "SUCCEEDED 700");
  const std::string canceled = api.Pay("adyen_ok", manual_).id();
  ASSERT_TRUE(api.Cancel("K", canceled).ok());
  EXPECT_EQ(Summary(*api.Wait(canceled)), "CANCELED 0");
  const pb::Payment lapsed = api.Pay("adyen_ok", manual_);
  Happen([&](AdyenBook& book) { book.ExpireHold(lapsed.processor_reference()); });
  EXPECT_EQ(Summary(*api.Get(lapsed.id())), "CANCELED 0 authorization_expired");
  EXPECT_EQ(adyen_.book().Holds(), 0);
}

TEST_P(AdyenReadings, AWebhookThatOvertakesItsAnswerEndsTheSame) {
  const Api api = StartHearing();
  const auto overtaken = [&](const char* action, const std::function<std::string()>& call) {
    adyen_.Inject(action, AdyenFault::kHoldAnswer);
    std::string id = call();
    adyen_.AwaitHeld();
    adyen_.AwaitDelivered();
    Await("its word to be looked at",
          [&] { return sql_.Count("jobs WHERE kind = 'inbox' AND last_error = ''") == 0; });
    adyen_.Release();
    return id;
  };
  const std::string declined =
      overtaken("payments", [&] { return Begin(api, "adyen_refused_12", kAtAdyen); });
  EXPECT_EQ(Summary(*api.Wait(declined)), "FAILED 0 insufficient_funds");
  const std::string id = overtaken("payments", [&] { return Begin(api, "adyen_ok", manual_); });
  adyen_.Edit([](AdyenBook& book) { book.refuses_next_capture = true; });
  ASSERT_EQ(Summary(*api.Wait(id)), "AUTHORIZED 0");
  overtaken("captures", [&] { return api.Capture("1", id)->payment().id(); });
  ASSERT_EQ(Summary(*api.Wait(id)), "AUTHORIZED 0 capture_refused");
  overtaken("captures", [&] { return api.Capture("2", id)->payment().id(); });
  ASSERT_EQ(Summary(*api.Wait(id)), "SUCCEEDED 1000");
  EXPECT_EQ(
      api.AwaitRefund(overtaken("refunds", [&] { return api.Refund("K", id, 400)->refund().id(); }))
          .status(),
      pb::REFUND_STATUS_SUCCEEDED);
  EXPECT_THAT(api.ListRefunds("")->refunds(), SizeIs(1));
}

TEST_P(AdyenReadings, WebhooksMayRepeatCrossAndHaveTheirUnsignedFieldsAltered) {
  const Api api = StartWithAdyen();
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 4; ++round) {
    const std::string id = Begin(api, "adyen_ok", kAtAdyen);
    std::vector<nlohmann::json> items = adyen_.AwaitWebhooks(2);
    adyen_.Edit([&](AdyenBook& book) {
      const std::string psp = book.psps_by_reference.at(id).back();
      book.FailRefund(book.RefundInCustomerArea(psp, 100));
      for (const char* event :
           {"NOTIFICATION_OF_CHARGEBACK", "CHARGEBACK", "CHARGEBACK_REVERSED", "SECOND_CHARGEBACK"})
        book.Dispute(psp, event);
    });
    std::ranges::copy(adyen_.TakeWebhooks(), std::back_inserter(items));
    for (nlohmann::json altered : std::vector(items)) {
      altered["reason"] = "Refused";
      altered["eventDate"] = "2001-01-01T00:00:00+01:00";
      altered["additionalData"]["modification.action"] = "cancel";
      items.push_back(altered);
    }
    std::ranges::shuffle(items, random);
    for (const nlohmann::json& item : items) ASSERT_EQ(DeliverFromAdyen(item), 200);
    AwaitInbox();
    const pb::Payment payment = *api.Get(id);
    EXPECT_EQ(std::tuple(Summary(payment), payment.refunded_amount(), payment.disputed_amount()),
              std::tuple("SUCCEEDED 1000", 0, 1000));
    std::multiset<std::string> disputes;
    const auto listed = api.Disputes("payment_id: '" + id + "'");
    for (const pb::Dispute& dispute : listed->disputes())
      disputes.insert(absl::StrCat(dispute.reason(), " ", NameOf(dispute.status())));
    EXPECT_THAT(disputes, ElementsAre("chargeback WON", "second_chargeback LOST"));
  }
}

TEST_F(Adyen, AWebhookNeedsItsSignatureAndAnotherSystemsChangesNothing) {
  const Api api = StartWithAdyen();
  const std::string id = Begin(api, "adyen_ok", kAtAdyen);
  const nlohmann::json capture = adyen_.AwaitWebhooks(2).back();
  nlohmann::json altered = capture;
  altered["amount"]["value"] = 1;
  EXPECT_EQ(DeliverFromAdyen(altered), 400);
  EXPECT_EQ(DeliverFromAdyen(AdyenFake::Signed(capture, "00FF")), 400);
  EXPECT_EQ(AdyenFake::Deliver(servers_[0].http_port(), kAdyenEvents, "[]"), 400);
  altered["merchantReference"] = "order-1";
  altered["originalReference"] = "FOREIGN000000001";
  EXPECT_EQ(DeliverFromAdyen(AdyenFake::Signed(altered)), 200);
  Await("it to be given up", [&] {
    sql_.Run("UPDATE jobs SET due_at = now(), tries = 30 WHERE kind = 'inbox' AND lease IS NULL");
    return sql_.Count("jobs WHERE kind = 'inbox'") == 0;
  });
  EXPECT_EQ(Summary(*api.Get(id)), "PROCESSING 0");

  // A capture whose webhook never comes is shown to operators, who can end it.
  Await("the capture to be listed",
        [&] { return absl::StrContains(Oncepayd({"operations", "list"}).out, "\twebhook\t"); });
  EXPECT_THAT(Oncepayd({"operations", "resolve", id, "--as=succeeded"}).out,
              HasSubstr("is now SUCCEEDED"));
}

TEST_F(Adyen, AnUnknownOutcomeIsTriedAgainWithTheSameKeyAndBytes) {
  const Api api = StartWithAdyen();
  for (const AdyenFault fault : {AdyenFault::kKeyStoreDown, AdyenFault::kInFlight,
                                 AdyenFault::kRateLimit, AdyenFault::kLoseAnswer})
    adyen_.Inject("payments", fault);
  adyen_.Inject("captures", AdyenFault::kLoseAnswer);
  const std::string id = Begin(api, "adyen_ok", kAtAdyen);
  Await("the capture's second try", [&] { return adyen_.requests("captures").size() >= 2; });
  SendAdyensWebhooks();
  EXPECT_EQ(Summary(*api.Wait(id)), "SUCCEEDED 1000");
  std::set<std::string> sent;
  for (const AdyenFake::Request& request : adyen_.requests("payments"))
    sent.insert(request.key + request.bytes);
  EXPECT_THAT(adyen_.requests("payments"), SizeIs(5));
  EXPECT_THAT(sent, ElementsAre(StartsWith("op_")));
  EXPECT_THAT(adyen_.book().payments, SizeIs(1));

  // After a week its key may be forgotten, and it would then refund twice.
  adyen_.Inject("refunds", AdyenFault::kLoseRequest, 1000);
  ASSERT_TRUE(api.Refund("K", id, 100).ok());
  sql_.Run("UPDATE jobs SET created_at = now() - interval '7 days' WHERE action = 'refund'");
  Await("it to be held back",
        [&] { return sql_.Count(kOwed + " AND last_error LIKE '%forgotten its key%'") == 1; });
}

TEST_F(Adyen, ASecondPaymentUnderOneReferenceIsReleased) {
  const Api api = StartHearing();
  const pb::Payment paid = api.Pay("adyen_ok", kAtAdyen);
  const AdyenFake::Request first = adyen_.requests("payments").front();
  ASSERT_EQ(Fetch({.url = adyen_.url() + "/payments",
                   .method = "POST",
                   .headers = {"X-API-Key: " + first.api_key, "Content-Type: application/json"},
                   .body = first.bytes,
                   .deadline = absl::Now() + absl::Minutes(1)})
                ->status,
            200);
  AwaitAttempts(api, paid.id(), "nl CHOSEN, nl RELEASED");
  EXPECT_EQ(std::pair(adyen_.book().Captures(), adyen_.book().Holds()), std::pair(1, 0));
}

TEST_F(Adyen, DeclinesGiveAdviceAndOnlySomeFailOver) {
  const Api api = StartHearing();
  const auto end = [&](const char* method) {
    const pb::Payment payment = api.Pay(method, kAtAdyen + Fallback("sandbox", "pm_sandbox_ok"));
    return payment.attempts(0).failure_code() + " " +
           pb::FailureAdvice_Name(payment.failure_advice());
  };
  EXPECT_EQ(end("adyen_refused_9"), "issuer_not_available FAILURE_ADVICE_UNSPECIFIED");
  EXPECT_EQ(end("adyen_refused_6"), "expired_card FAILURE_ADVICE_ASK_PAYER");
  EXPECT_EQ(end("adyen_refused_26"), "revocation_of_authorization FAILURE_ADVICE_NEVER_RETRY");
  EXPECT_EQ(end("adyen_refused_42"), "refused_42 FAILURE_ADVICE_ASK_PAYER");
  EXPECT_EQ(end("adyen_advice_03"), "generic_decline FAILURE_ADVICE_NEVER_RETRY");
  EXPECT_EQ(end("adyen_advice_25"), "generic_decline FAILURE_ADVICE_RETRY_LATER");
  EXPECT_EQ(end("adyen_3ds"), "authentication_required FAILURE_ADVICE_ASK_PAYER");
  EXPECT_EQ(end("adyen_debit"), "adyen_error_803 FAILURE_ADVICE_ASK_PAYER");
  EXPECT_EQ(Summary(api.Pay("adyen_ok", "amount: 1 account: 'nl'")), "FAILED 0 customer_required");
}

TEST_F(Adyen, AmountsHaveAdyensDecimalsOrAreRefused) {
  const Api api = StartHearing();
  const auto booked = [&](const char* currency, int64_t amount) {
    const pb::Payment paid =
        api.Pay("adyen_ok", absl::StrCat("account: 'nl' customer: 'shopper' currency: '", currency,
                                         "' amount: ", amount));
    if (paid.captured_amount() != amount) return Summary(paid);
    return absl::StrCat(adyen_.book().payments.at(paid.processor_reference()).captured);
  };
  EXPECT_EQ(booked("CLP", 5000), "500000");
  EXPECT_EQ(booked("ISK", 5000), "500000");
  EXPECT_EQ(booked("IDR", 500000), "5000");
  EXPECT_EQ(booked("CVE", 500000), "5000");
  EXPECT_EQ(booked("IDR", 500050), "FAILED 0 amount_not_supported");
  Happen([](AdyenBook& book) { book.CloseBatch(); });
  const Ran ran = Reconcile();
  EXPECT_THAT(ran.err, HasSubstr("No discrepancy")) << ran.out;
  EXPECT_EQ(sql_.Value("SELECT string_agg(currency || gross, ' ' ORDER BY currency) FROM "
                       "settlements WHERE kind = 'charge'"),
            "CLP5000 CVE500000 IDR500000 ISK5000");
}

TEST_F(Adyen, ThePayerIsRedirectedAndComesBackThroughUs) {
  const Api api = StartHearing();
  const pb::Payment asked = api.Pay("adyen_3ds", present_);
  const pb::Payment other = api.Pay("adyen_3ds_post", present_);
  const RestAnswer form = Browse(other.next_action().redirect_url());
  EXPECT_THAT(form.body, AllOf(HasSubstr(R"(<form method="post" action="http)"),
                               HasSubstr(R"(<input type="hidden")")));

  // A payer who brings one payment's result to another's page pays only the first.
  const std::string passed = Authenticate(asked.id(), true);
  const std::string failed = Authenticate(other.id(), false);
  EXPECT_EQ(Browse(passed.substr(0, passed.find('?') - 1) + "x").status, 404);
  adyen_.Inject("details", AdyenFault::kLoseRequest);
  const std::string crossed = failed.substr(0, failed.find('?')) + passed.substr(passed.find('?'));
  EXPECT_EQ(Browse(crossed).status, 503);
  EXPECT_EQ(Browse(crossed).status, 303);
  EXPECT_EQ(Summary(*api.WaitPastAction(asked.id())), "SUCCEEDED 1000");
  EXPECT_EQ(Browse(passed).headers.at("location"),
            "https://shop.example/back?payment_id=" + asked.id());
  EXPECT_EQ(api.Get(other.id())->status(), pb::PAYMENT_STATUS_REQUIRES_ACTION);
  EXPECT_EQ(Browse(failed).status, 303);
  EXPECT_EQ(api.WaitPastAction(other.id())->status(), pb::PAYMENT_STATUS_FAILED);
}

TEST_F(Adyen, APayerWhoIsLateHasTheirHoldReleased) {
  const Api api = StartHearing({"--action-timeout=200ms"});
  adyen_.Edit([](AdyenBook& book) { book.authorises_before_details = true; });
  const std::string id = Begin(api, "adyen_3ds", present_);
  EXPECT_EQ(Summary(*api.WaitPastAction(id)), "FAILED 0 authentication_timed_out");
  EXPECT_EQ(Browse(Authenticate(id, true)).status, 303);
  AwaitAttempts(api, id, "nl RELEASED");
  EXPECT_EQ(adyen_.book().Holds(), 0);
  EXPECT_THAT(adyen_.requests("details"), IsEmpty());
}

TEST_F(Adyen, ACaptureThatFailsLaterCountsAgainstTheTotalsAndLeavesNothingToRefund) {
  const Api api = StartHearing();
  const pb::Payment paid = api.Pay("adyen_ok", kAtAdyen);
  const std::string since = TimeField("start_time", absl::Now());
  Happen([&](AdyenBook& book) { book.FailCapture(paid.processor_reference()); });
  EXPECT_EQ(Summary(*api.Get(paid.id())), "SUCCEEDED 1000 capture_failed");
  EXPECT_EQ(api.EventTypes(), "payment.created payment.succeeded payment.capture_failed");
  EXPECT_EQ(api.Refund("K", paid.id()).outcome(), "FAILED_PRECONDITION AMOUNT_EXCEEDS_AVAILABLE");
  EXPECT_THAT(Rows(*api.Totals(since)), ElementsAre("EUR -1000 0 0 0 -1000"));
  EXPECT_THAT(Rows(*api.Totals()), ElementsAre("EUR 0 0 0 0 0"));
  Reconcile();
  EXPECT_THAT(DiscrepanciesOf(api), ElementsAre("nl capture_failed"));
}

TEST_F(Adyen, ReportsAreReconciledAndABadOneIsRefusedWholeAndFetchedAgain) {
  const Api api = StartHearing({"--processor-sync-interval=200ms"});
  const pb::Payment paid = api.Pay("adyen_ok", kAtAdyen);
  const pb::Payment disputed = api.Pay("adyen_ok", kAtAdyen);
  api.AwaitRefund(api.Refund("K", paid.id(), 300)->refund().id());
  for (int i = 0; i < 5; ++i) api.Pay("adyen_ok", kAtAdyen);
  Happen([&](AdyenBook& book) {
    for (const char* event : {"CHARGEBACK", "CHARGEBACK_REVERSED", "SECOND_CHARGEBACK"})
      book.Dispute(disputed.processor_reference(), event);
  });
  EXPECT_THAT(Reconcile().err,
              AllOf(HasSubstr("Yet to be paid out: 7."), HasSubstr("No discrepancy")));

  std::string report;
  Happen([&](AdyenBook& book) {
    std::string& stored = book.reports.at(book.CloseBatch());
    report = std::exchange(stored, absl::StrReplaceAll(stored, {{"Net Debit (NC)", "Other"}}));
  });
  servers_[0].program().AwaitOutput("the report lacks the column Net Debit (NC)");
  adyen_.Edit([&](AdyenBook& book) { book.reports[1] = report + "a,short,row\n"; });
  EXPECT_THAT(Reconcile().err, HasSubstr("it has 3 cells"));
  EXPECT_EQ(sql_.Count("settlements"), 0);

  adyen_.Edit([&](AdyenBook& book) {
    book.reports[1] = "\xEF\xBB\xBF" + absl::StrReplaceAll(report, {{"\n", "\r\n"}});
  });
  Await("the comparisons",
        [&] { return sql_.Count("settlements") == 13 && sql_.Count("comparisons") == 0; });
  EXPECT_THAT(DiscrepanciesOf(api), IsEmpty());
  EXPECT_THAT(Rows(*api.Totals()), ElementsAre("EUR 7000 300 1000 3112 2588"));
  EXPECT_THAT(Oncepayd({"payouts", "show", "LoopbackShop_batch_1"}).err,
              HasSubstr("Paid out: 25.18 EUR."));

  // A line that no payout brings is missed in the end.
  api.Pay("adyen_ok", kAtAdyen);
  // Citus allows no arithmetic on a time with a zone inside an UPDATE.
  sql_.Run(
      "UPDATE payments SET captured_at = (captured_at AT TIME ZONE 'UTC' - interval '15 days') AT "
      "TIME ZONE 'UTC'");
  EXPECT_NE(Reconcile().exit_code, 0);
  EXPECT_THAT(DiscrepanciesOf(api), ElementsAre("nl missing_money"));
}

TEST_F(Adyen, WorksFromFlagsAndRefusesAnotherMerchantAccountOrABadFlag) {
  const Api api = Start(adyen_.Flags());
  adyen_.SendWebhooksTo({servers_[0].http_port()}, "/processors/adyen/adyen/events");
  EXPECT_EQ(Summary(api.Pay("adyen_ok", "amount: 1000 customer: 'shopper'")), "SUCCEEDED 1000");
  const AdyenFake other(AdyenFake::kOtherMerchant);
  const auto refusal = [&](const Strings& flags) {
    return Oncepayd(Strings{"serve", "--listen=127.0.0.1:0"} + flags).err;
  };
  EXPECT_THAT(refusal(other.Flags()), AllOf(HasSubstr("OtherShop"), HasSubstr("LoopbackShop")));
  EXPECT_THAT(refusal(adyen_.Flags() + Strings{"--adyen-hmac-key=xyz"}), HasSubstr("hexadecimal"));
  EXPECT_THAT(refusal(adyen_.Flags() + Strings{"--adyen-url=http://127.0.0.1:1"}),
              HasSubstr("with its version"));
  EXPECT_THAT(refusal({"--processor=adyen"}), HasSubstr("needs --adyen-api-key"));
}

TEST_F(Adyen, TheCheckMakesEachKindOfRequestButNoneWhenLive) {
  const auto check = [](const Strings& flags) {
    return RunProgram(Strings{"oncepayd", "processor", "check"} + flags);
  };
  const Ran ran =
      check(adyen_.Flags() + Strings{"--payment-method=adyen_ok", "--customer=shopper"});
  EXPECT_EQ(ran.exit_code, 0) << ran.err;
  const AdyenBook book = adyen_.book();
  EXPECT_EQ(std::pair(book.Captures(), book.Holds()), std::pair(1, 0));
  EXPECT_THAT(ran.out, AllOf(HasSubstr("refund       ok"), HasSubstr("report       skipped")));
  EXPECT_THAT(check(adyen_.Flags(AdyenFake::kOtherMerchantsKey)).out,
              HasSubstr("account      FAILED"));
  EXPECT_THAT(check({"--processor=adyen", "--adyen-url=https://live.invalid/checkout/v72",
                     "--adyen-api-key=k", "--adyen-merchant-account=M", "--adyen-hmac-key=00"})
                  .err,
              HasSubstr("refuses a live account"));
}

}  // namespace
}  // namespace oncepay::test
