#include "integration/pages_fixture.h"

namespace oncepay::test {
namespace {

constexpr const char* kNoSuchMethod = "NOT_FOUND SAVED_METHOD_NOT_FOUND";

class SavedMethods : public PagesTest {
 protected:
  Ran Oncepay(const Strings& arguments) const {
    return RunProgram(
        Strings{"oncepay", "--address", servers_[0].address(), "-H", "X-User-Id: alice"} +
        arguments);
  }
};

class SavedMethodsEverywhere : public AtEveryProcessor {
 protected:
  size_t KeptAtProcessors() {
    return adyen_.book().tokens.size() +
           std::ranges::count_if(stripe_.book().methods,
                                 [](const auto& entry) { return !entry.second.customer.empty(); });
  }
};
INSTANTIATE_TEST_SUITE_P(At, SavedMethodsEverywhere, kProcessors, kByName);

TEST_P(SavedMethodsEverywhere, APurchaseSavesACardThatRenewsUntilItIsDeleted) {
  const Api api = StartAt(GetParam());
  const std::string id = Save(api);
  const pb::SavedMethod method = *api.Method(id);
  EXPECT_EQ(method.payer() + " " + method.account() + " " + method.summary().brand(),
            "ada-1815 " + processor_ + " visa");
  EXPECT_THAT(method.summary().last4(), SizeIs(4));
  EXPECT_GE(method.summary().expiry_year(), 2030);
  EXPECT_THAT(api.Methods("payer: ' ada-1815 '")->saved_methods(), ElementsAre(Equals(method)));
  EXPECT_THAT(api.Methods("payer: 'bo'")->saved_methods(), IsEmpty());
  EXPECT_EQ(KeptAtProcessors(), processor_ == "sandbox" ? 0 : 1);

  const std::string renewal =
      "amount: 700 currency: 'EUR' off_session: true payment_method: '" + id + "'";
  const pb::Payment renewed = *api.Wait(api.Create("renewal", renewal)->payment().id());
  EXPECT_EQ(Summary(renewed) + " " + renewed.payer() + " " + renewed.payment_method(),
            "SUCCEEDED 700 ada-1815 " + id);
  Await("its summary", [&] {
    return api.Get(renewed.id())->method_summary().last4() == method.summary().last4();
  });
  EXPECT_EQ(api.List("payer: 'ada-1815' include_total_size: true")->total_size(), 2);
  EXPECT_THAT(api.Create("K", renewal + " payer: 'bo'").BadFields(), ElementsAre("payer"));
  const Api bob = api.As("bob");
  EXPECT_THAT((Strings{bob.Create("K", renewal).outcome(), bob.Method(id).outcome(),
                       bob.DeleteMethod("K", id).outcome()}),
              ::testing::Each(kNoSuchMethod));

  EXPECT_EQ(api.DeleteMethod("K", id)->saved_method().payer(), "");
  EXPECT_EQ(api.DeleteMethod("K", id).outcome(), "REPLAY");
  EXPECT_EQ(api.Create("renewal", renewal).outcome(), "REPLAY");
  EXPECT_THAT((Strings{api.Create("K", renewal).outcome(), api.Method(id).outcome(),
                       api.DeleteMethod("2", id).outcome()}),
              ::testing::Each(kNoSuchMethod));
  Await("its removal", [&] { return KeptAtProcessors() == 0; });
  EXPECT_EQ(api.AwaitRefund(api.Refund("K", renewed.id())->refund().id()).status(),
            pb::REFUND_STATUS_SUCCEEDED);
  Strings told;
  const auto feed = api.Events();
  for (const pb::Event& event : feed->events()) {
    if (event.has_saved_method())
      told.push_back(event.type() + event.saved_method().payer() +
                     event.saved_method().summary().last4());
  }
  EXPECT_THAT(told, ElementsAre("saved_method.created", "saved_method.deleted"));
  EXPECT_THAT(servers_[0].program().output(), Not(HasSubstr("ada-1815")));
  for (const auto& request : stripe_.requests())
    EXPECT_THAT(::testing::PrintToString(request.form), Not(HasSubstr("ada-1815")));
  for (const auto& request : adyen_.requests())
    EXPECT_THAT(request.bytes, Not(HasSubstr("ada-1815")));
}

TEST_P(SavedMethodsEverywhere, AVerificationSavesACardAndIsNoSale) {
  const Api api = StartAt(GetParam());
  const std::string verify = kOnPage + kSaving + "verify_only: true";
  const pb::Payment verified = PayOnPage(api, verify);
  EXPECT_EQ(Summary(verified), "SUCCEEDED 0");
  Await("the method", [&] { return api.Methods()->saved_methods_size() == 1; });
  EXPECT_THAT(api.EventTypes(), AllOf(HasSubstr("payment.verified"), Not(HasSubstr("succeeded"))));
  EXPECT_THAT(Rows(*api.Totals()), IsEmpty());
  EXPECT_EQ(api.Refund("K", verified.id()).outcome(),
            "FAILED_PRECONDITION AMOUNT_EXCEEDS_AVAILABLE");
  EXPECT_EQ(Summary(Renew(api, api.Get(verified.id())->saved_method())), "SUCCEEDED 700");
  const pb::Payment left = api.Pay("", verify);
  ASSERT_TRUE(api.Cancel("K", left.id()).ok());
  EXPECT_EQ(Summary(*api.Wait(left.id())), "CANCELED 0");
  EXPECT_EQ(Visit(left).status, 410);
}

TEST_P(SavedMethodsEverywhere, ARenewalThatWaitsIsNotChargedOnceItsMethodIsDeleted) {
  const Api api = StartAt(GetParam());
  const std::string method = Save(api);
  sql_.Run("UPDATE saved_methods SET token = 'pm_sandbox_flaky' WHERE account = 'sandbox'");
  stripe_.SetDown(true);
  adyen_.SetDown(true);
  const std::string id = Begin(api, method, "amount: 700 currency: 'EUR' off_session: true");

  Await("a first try", [&] {
    return sql_.Value(
               "WITH put_off AS (UPDATE jobs SET due_at = now() + '1 h' WHERE action = 'charge' "
               "AND last_error <> '' AND lease IS NULL RETURNING 1) SELECT count(*) FROM "
               "put_off") == "1";
  });
  ASSERT_TRUE(api.DeleteMethod("K", method).ok());
  stripe_.SetDown(false);
  adyen_.SetDown(false);
  sql_.Run("UPDATE jobs SET due_at = now() WHERE action = 'charge'");
  const pb::Payment failed = *api.Wait(id);
  EXPECT_EQ(Summary(failed), "FAILED 0 saved_method_deleted");
  EXPECT_EQ(failed.failure_advice(), pb::FAILURE_ADVICE_ASK_PAYER);
  EXPECT_LE(stripe_.book().Charges() + adyen_.book().payments.size(), 1);
  Await("its removal", [&] { return KeptAtProcessors() == 0; });
}

TEST_F(SavedMethods, ATokenFromStripesOwnFormIsSavedWithOrWithoutAChargeAndAfterAuthentication) {
  const Api api = StartAt("stripe");
  for (const char* like :
       {"pm_card_visa", "pm_card_authenticationRequired", "pm_card_visa_chargeDeclined"}) {
    for (const char* what : {"amount: 1000", "verify_only: true",
                             "amount: 1000 capture_method: CAPTURE_METHOD_MANUAL"}) {
      for (const bool is_confirmation : {false, true}) {
        std::string token = like;
        if (is_confirmation)
          stripe_.Edit([&](StripeBook& book) { token = book.AddConfirmationToken(like); });
        SCOPED_TRACE(absl::StrCat(like, " ", token, " ", what));
        pb::Payment payment =
            api.Pay(token, kSaving + "currency: 'EUR' return_url: 'https://shop.example' " + what);
        EXPECT_EQ(payment.has_next_action(), absl::StrContains(like, "authentication"));
        stripe_.Edit(
            [&](StripeBook& book) { book.Authenticate(payment.processor_reference(), true); });
        payment = *api.WaitPastAction(payment.id());
        const bool is_declined = absl::StrContains(like, "Declined");
        EXPECT_EQ(payment.failure_code(), is_declined ? "generic_decline" : "");
        EXPECT_EQ(api.Method(payment.saved_method()).response.summary().last4(),
                  is_declined ? "" : "4242");
      }
    }
  }
  EXPECT_THAT(stripe_.book().customers, SizeIs(1));
  EXPECT_THAT(api.Methods("page_size: 11")->next_page_token(), Not(IsEmpty()));
  EXPECT_THAT(api.Methods("page_size: 12")->next_page_token(), IsEmpty());
}

TEST_F(SavedMethods, TheApprovalsOwnEventHasTheMethod) {
  const Api api = StartAt("stripe");
  const pb::Payment paid = api.Pay("pm_card_visa", "amount: 1000 " + kSaving);
  EXPECT_EQ(api.EventTypes(), "payment.created saved_method.created payment.succeeded");
  EXPECT_THAT(api.Events()->events(2).payment(), Equals(paid));
  EXPECT_THAT(paid.saved_method(), StartsWith("spm_"));
}

TEST_F(SavedMethods, PurchasesAtOnceMakeOneCustomerWhoIsNoOtherUsers) {
  const Api api = StartAt("stripe");
  const Api other = Start(stripe_.Flags());
  stripe_.SetLatency(absl::Milliseconds(50));
  for (const pb::Payment& open :
       AtOnce(6, [&](int i) { return (i % 2 == 0 ? api : other).Pay("", kPage + kSaving); }))
    EXPECT_EQ(Summary(open), "REQUIRES_ACTION 0");
  ASSERT_THAT(stripe_.book().customers, SizeIs(1));
  const std::string customer = stripe_.book().customers.begin()->first;
  EXPECT_EQ(Summary(api.As("bob").Pay("", kPage + "customer: '" + customer + "'")),
            "FAILED 0 customer_not_allowed");
  Save(api.As("bob"));
  EXPECT_THAT(stripe_.book().customers, SizeIs(2));

  stripe_.Edit([&](StripeBook& book) { book.Apply("delete_customer", customer, {}); });
  for (int i = 0; i < 2; ++i) Save(api);
  EXPECT_THAT(stripe_.book().customers, SizeIs(3));
}

TEST_F(SavedMethods, TheyFollowWhatEitherProcessorChangesOrRemoves) {
  const Api api = StartAt("stripe");
  AddAdyen(api);
  SendAdyensWebhooks();
  adyen_.Edit([](AdyenBook& book) { book.sends_token_first = true; });
  const Strings ids = {Save(api), Save(api, kSaving + "account: 'nl'")};
  const auto token = [&](int i) {
    return sql_.Value("SELECT token FROM saved_methods WHERE id = '" + ids[i] + "'");
  };
  stripe_.Edit([&](StripeBook& book) { book.UpdateCard(token(0), 5, 2040); });
  adyen_.Edit([&](AdyenBook& book) { book.UpdateToken(token(1), 5, 2040); });
  HearFromStripe();
  for (const std::string& id : ids)
    Await("the new date", [&] { return api.Method(id)->summary().expiry_year() == 2040; });
  stripe_.Edit([&](StripeBook& book) { book.DetachMethod(token(0)); });
  adyen_.Edit([&](AdyenBook& book) { book.DisableToken(token(1)); });
  HearFromStripe();
  Await("both to go", [&] { return api.Methods()->saved_methods().empty(); });
  EXPECT_THAT(
      api.EventTypes(),
      ::testing::EndsWith(
          "saved_method.updated saved_method.updated saved_method.deleted saved_method.deleted"));
}

TEST_F(SavedMethods, OneThatIsRemovedWithoutAWordFailsOneRenewalAndIsThenGone) {
  const Api api = StartAt("stripe");
  const std::string id = Save(api);
  const std::string token = sql_.Value("SELECT token FROM saved_methods");
  stripe_.Edit([&](StripeBook& book) { book.DetachMethod(token); });
  EXPECT_EQ(Renew(api, id).failure_advice(), pb::FAILURE_ADVICE_ASK_PAYER);
  Await("it to go", [&] { return api.Method(id).outcome() == kNoSuchMethod; });
}

TEST_F(SavedMethods, OneAtAnotherProcessorServesAsAFallback) {
  const Api api = StartAt("stripe", {"--failover-after=200ms"});
  AddAdyen(api);
  SendAdyensWebhooks();
  const std::string first = Save(api);
  const std::string second = Save(api, kSaving + "account: 'nl'");
  EXPECT_EQ(Save(api, kSaving + "account: 'nl'"), second) << "Adyen knows the card again";
  EXPECT_THAT(
      api.Create("K", "amount: 1 account: 'nl' payment_method: '" + first + "'").BadFields(),
      ElementsAre("account"));
  EXPECT_THAT(
      api.Create("K", "amount: 1 account: 'nl' payment_method: 'card' " + kSaving).BadFields(),
      ElementsAre("save_payment_method"));
  stripe_.SetDown(true);
  const pb::Payment renewed = Renew(api, first, Fallback("", second));
  EXPECT_EQ(Summary(renewed) + " " + renewed.account() + " " + renewed.payment_method(),
            "SUCCEEDED 700 nl " + second);
}

TEST_F(SavedMethods, ACardThatAdyenStoresForACanceledPaymentIsRemovedAndAForgedWordIsRefused) {
  const Api api = StartAt("adyen");
  const pb::Payment open = api.Pay("", kPage + kSaving);
  ASSERT_EQ(Summary(*api.Wait(api.Cancel("K", open.id())->payment().id())), "CANCELED 0");
  adyen_.AwaitDelivered();
  adyen_.SendWebhooksTo({}, "");
  adyen_.Edit([&](AdyenBook& book) {
    book.PayLink(open.page_reference(), "adyen_ok", /*was_opened_earlier=*/true);
  });
  for (const auto& item : adyen_.AwaitWebhooks(2)) {
    const std::string body = AdyenFake::Envelope({item});
    EXPECT_EQ(AdyenFake::Deliver(servers_[0].http_port(), kAdyensPath, body, "00"),
              AdyenFake::IsTokenWebhook(item) ? 400 : 200);
    EXPECT_EQ(AdyenFake::Deliver(servers_[0].http_port(), kAdyensPath, body), 200);
  }
  AwaitInbox();
  AwaitMethodJobs();
  EXPECT_THAT(adyen_.book().tokens, IsEmpty());
  EXPECT_THAT(api.EventTypes(), Not(HasSubstr("saved_method")));
}

TEST_F(SavedMethods, ACardThatStripeAttachedForAHoldThatIsCanceledUnseenIsRemoved) {
  const Api api = StartAt("stripe");
  const pb::Payment open = api.Pay("", kPage + kSaving + "capture_method: CAPTURE_METHOD_MANUAL");
  Visit(open, "result=approve");
  ASSERT_EQ(Summary(*api.Wait(api.Cancel("K", open.id())->payment().id())), "CANCELED 0");
  AwaitMethodJobs();
  ASSERT_THAT(stripe_.book().methods, Not(IsEmpty()));
  for (const auto& [id, method] : stripe_.book().methods) EXPECT_EQ(method.customer, "") << id;
  EXPECT_THAT(api.Methods()->saved_methods(), IsEmpty());
}

TEST_F(SavedMethods, AWordThatAdyenRepeatsBringsNoDeletedCardBack) {
  const Api api = StartAt("adyen");
  adyen_.SendWebhooksTo({}, "");
  Visit(api.Pay("", kPage + kSaving), "result=approve");
  const auto words = adyen_.AwaitWebhooks(2);
  const auto hear = [&] {
    for (const auto& item : words)
      EXPECT_EQ(
          AdyenFake::Deliver(servers_[0].http_port(), kAdyensPath, AdyenFake::Envelope({item})),
          200);
    AwaitInbox();
  };
  hear();
  ASSERT_THAT(api.Methods()->saved_methods(), SizeIs(1));
  ASSERT_TRUE(api.DeleteMethod("K", api.Methods()->saved_methods(0).id()).ok());
  // As once the inbox has forgotten them.
  sql_.Run("DELETE FROM inbox");
  hear();
  EXPECT_THAT(api.Methods()->saved_methods(), IsEmpty());
}

TEST_F(SavedMethods, TheSandboxThatReportsLaterSavesToo) {
  const Api api = StartAt("sandbox", {"--sandbox-reports=later"});
  const pb::Payment paid = api.Pay("pm_sandbox_ok", "amount: 1000 " + kSaving);
  EXPECT_EQ(api.Method(paid.saved_method())->summary().last4(), "4242");
  EXPECT_EQ(Summary(Renew(api, Save(api))), "SUCCEEDED 700");
}

TEST_F(SavedMethods, ErasingAPayerLeavesNothingOfThemHereOrAtTheProcessor) {
  const Api api = StartAt("stripe");
  const std::string kept = Save(api, "payer: 'bo' save_payment_method: true");
  ASSERT_TRUE(api.DeleteMethod("K", kept).ok());
  const Ran created = Oncepay({"payments", "create", "--key=K", "--currency=EUR", "--verify-only",
                               "--payment-method=pm_card_visa", "--payer=ada-1815",
                               "--save-payment-method", "--action-timeout=2H"});
  ASSERT_EQ(created.exit_code, 0) << created.err;
  Renew(api, Save(api), Fallback("", "pm_card_visa"));
  EXPECT_THAT(Oncepay({"methods", "list", "--payer=ada-1815"}).out, HasSubstr("visa 4242 12/2034"));

  // With another filter it is not the whole payer who is erased, so their cards stay.
  EXPECT_EQ(Oncepay({"payments", "redact", "--payer=ada-1815", "--status=failed"}).out,
            "0 redacted, 0 left\n");
  EXPECT_EQ(Oncepay({"payments", "redact", "--payer", "ada-1815"}).out,
            "3 redacted, 0 left, saved methods deleted: 2\n");
  EXPECT_EQ(
      Oncepay({"payments", "redact", "--currency=eur", "--status=succeeded", "--payer=bo"}).out,
      "1 redacted, 0 left\n");
  EXPECT_THAT(Oncepay({"payments", "redact"}).err, HasSubstr("a filter such as --payer"));
  AwaitMethodJobs();
  for (const auto& [id, method] : stripe_.book().methods) EXPECT_EQ(method.customer, "") << id;
  for (const char* table : {"payments", "payers", "saved_methods", "events", "pending_events",
                            "idempotency_keys", "inbox", "jobs"}) {
    // As text, and as Protobuf's bytes.
    EXPECT_EQ(sql_.Count(absl::StrCat(
                  table, " t WHERE t::text ~ 'ada-1815|6164612d31383135|visa|76697361'")),
              0)
        << table;
  }
}

}  // namespace
}  // namespace oncepay::test
