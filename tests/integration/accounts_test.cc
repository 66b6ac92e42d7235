// No mistake in one replica's settings may fail, misplace or hide money.

#include <csignal>

#include "integration/stripe_fixture.h"

namespace oncepay::test {
namespace {

class Accounts : public StripeTest {
 protected:
  // What a replica says that must not start. It also checks that the database is as it was.
  std::string Refusal(const Strings& flags) {
    const std::string before = Remembered();
    const Ran ran = Oncepayd(Strings{"serve", "--migrate", "--listen=127.0.0.1:0"} + flags);
    EXPECT_NE(ran.exit_code, 0);
    EXPECT_EQ(Remembered(), before);
    return ran.err;
  }
  std::string Remembered() {
    return sql_.Value(
        "SELECT concat((SELECT count(*) FROM schema_migrations), "
        "(SELECT string_agg(concat(name, live, id, identity), '' ORDER BY name) FROM accounts))");
  }
  // Its rows as the migration leaves them: with no mode or identity for Stripe.
  void ForgetWhatWasProven() {
    servers_.clear();
    sql_.Run(
        "UPDATE accounts SET identity = '', known_payment = '', live = NULL WHERE name = 'stripe'");
  }
  Api StartWithKey(std::string_view key) { return Start(stripe_.Flags(key)); }
  Api StartLive() {
    stripe_.Edit([](StripeBook& book) { book.AddMethod("pm_real", "pm_card_visa", "cus_real"); },
                 StripeFake::kLiveKey);
    return StartWithKey(StripeFake::kLiveKey);
  }
  static pb::Payment PayLive(const Api& api) {
    return api.Pay("pm_real", "amount: 1000 customer: 'cus_real'");
  }
  int RequestsWith(std::string_view key) {
    return static_cast<int>(
        std::ranges::count(stripe_.requests(), key, &StripeFake::Request::api_key));
  }
  static void AwaitUnproven(const Server& server, double value) {
    Await("the key's metric",
          [&] { return server.Metric("oncepay_processor_key_unproven") == value; });
  }
};

TEST_F(Accounts, AnotherAccountsKeyIsRefusedAndBothAreNamed) {
  StartWithStripe();
  const auto names_both =
      AllOf(HasSubstr(std::string(StripeFake::kAccount)),
            HasSubstr(std::string(StripeFake::kOtherAccount)), HasSubstr("accounts adopt"));
  EXPECT_THAT(Refusal(stripe_.Flags(StripeFake::kOtherAccountsKey)), names_both);
  EXPECT_THAT(Oncepayd(Strings{"reconcile", "--from=2020-01"} +
                       stripe_.Flags(StripeFake::kOtherAccountsKey))
                  .err,
              names_both);
  EXPECT_EQ(RequestsWith(StripeFake::kOtherAccountsKey), 0);
  EXPECT_THAT(Oncepayd({"accounts", "list"}).out, HasSubstr("stripe\tstripe\ttest\tacct_loopback"));
  StartWithKey(StripeFake::kRotatedKey);
}

TEST_F(Accounts, AReplicaThatCannotFindOutServesButLeavesTheWorkAlone) {
  const std::string paid = StartWithStripe().Pay("pm_card_visa").id();
  ASSERT_EQ(servers_[0].Terminate(), 0);
  stripe_.Inject("get_account", Fault::kBadGateway, 1000);
  const Api wrong = StartWithKey(StripeFake::kOtherAccountsKey);
  const std::string refund = wrong.Refund("K", paid, 100)->refund().id();
  const std::string renewal =
      wrong.Create("K", "amount: 1000 payment_method: 'pm_card_visa' off_session: true")
          ->payment()
          .id();
  AwaitUnproven(servers_[1], 1);

  stripe_.ClearFaults();
  servers_[1].program().AwaitOutput(
      "oncepayd: the stripe key, which is acct_other's, does not fit");
  EXPECT_NE(servers_[1].program().process().Wait(), 0);
  EXPECT_EQ(sql_.Count(kOwed + " AND tries = 0"), 2);
  EXPECT_EQ(RequestsWith(StripeFake::kOtherAccountsKey), 0);

  const Api right = StartWithKey(StripeFake::kApiKey);
  EXPECT_EQ(Summary(*right.Wait(renewal)), "SUCCEEDED 1000");
  EXPECT_EQ(right.AwaitRefund(refund).status(), pb::REFUND_STATUS_SUCCEEDED);
}

TEST_F(Accounts, AKeyThatMayNotReadItsAccountIsJudgedByThePayments) {
  // With none, both are accepted, until the first shows which is right.
  const Api api = StartWithKey(StripeFake::kRestrictedKey);
  StartWithKey(StripeFake::kOtherAccountsRestrictedKey);
  servers_[1].program().process().Signal(SIGSTOP);
  EXPECT_EQ(Summary(api.Pay("pm_card_visa")), "SUCCEEDED 1000");
  servers_[1].program().process().Signal(SIGCONT);
  servers_[1].program().AwaitOutput("oncepayd: the test stripe key does not fit");

  EXPECT_THAT(Refusal(stripe_.Flags(StripeFake::kOtherAccountsRestrictedKey)), HasSubstr("pi_1"));
  EXPECT_THAT(Refusal(stripe_.Flags(StripeFake::kOtherAccountsKey)), HasSubstr("pi_1"));
  StartWithKey(StripeFake::kApiKey);
  EXPECT_EQ(sql_.Value("SELECT identity FROM accounts"), StripeFake::kAccount);
}

TEST_F(Accounts, AKeyThatMayNotReadItsAccountCannotVouchForItselfAgainstOneThatMay) {
  StartWithStripe();
  servers_[0].program().process().Signal(SIGSTOP);
  const Strings wrong = stripe_.Flags(StripeFake::kOtherAccountsRestrictedKey);
  ASSERT_EQ(Start(wrong).Pay("pm_card_visa").processor_reference(), "pi_other1");
  servers_[0].program().process().Signal(SIGCONT);
  servers_[1].program().AwaitOutput("oncepayd: the stripe key may not read its account");
  EXPECT_THAT(Refusal(wrong), AllOf(HasSubstr("pi_other1"), HasSubstr("acct_loopback")));
  EXPECT_EQ(Api(servers_[0].address()).Pay("pm_card_visa").processor_reference(), "pi_1");
}

TEST_F(Accounts, AdoptingMovesTheDatabaseAndStopsTheOtherReplicas) {
  const Api before = StartWithStripe();
  const std::string paid = before.Pay("pm_card_visa").id();
  const std::string held = before.Authorize("pm_card_visa").id();
  const Ran adopted =
      Oncepayd(Strings{"accounts", "adopt"} + stripe_.Flags(StripeFake::kOtherAccountsKey));
  ASSERT_EQ(adopted.exit_code, 0) << adopted.err;
  const Api api = StartWithKey(StripeFake::kOtherAccountsRestrictedKey);
  EXPECT_EQ(api.Pay("pm_card_visa").processor_reference(), "pi_other1");
  servers_[0].program().AwaitOutput(
      "oncepayd: the stripe key, which is acct_loopback's, does not fit");

  EXPECT_EQ(api.AwaitRefund(api.Refund("K", paid)->refund().id()).status(),
            pb::REFUND_STATUS_FAILED);
  ASSERT_TRUE(api.Capture("K", held).ok());
  Await("a second try", [&] { return sql_.Count(kOwed + " AND tries > 1") == 1; });
  EXPECT_EQ(Summary(*api.Get(held)), "PROCESSING 0");
}

TEST_F(Accounts, ALiveDatabaseTakesNoTestOrSandboxMoney) {
  const Api sandbox = Start();
  StartLive();
  // The sandbox's replica may not have noticed yet, but it can no longer charge.
  sandbox.Create("K", "amount: 999 payment_method: 'pm_sandbox_ok'");
  servers_[0].program().AwaitOutput("oncepayd: this database has a live stripe account");
  EXPECT_EQ(sql_.Count("payments WHERE status = 'SUCCEEDED'"), 0);

  for (const Strings& flags : {stripe_.Flags(), Strings{"--processor=sandbox"}})
    EXPECT_THAT(Refusal(flags), HasSubstr("has a live stripe account"));
  EXPECT_THAT(Oncepayd(Strings{"accounts", "adopt"} + stripe_.Flags()).err,
              HasSubstr("has a live stripe account"));
}

TEST_F(Accounts, AnInvalidLiveKeyLeavesATestDatabaseAsItWas) {
  const Api api = StartWithStripe();
  const std::string before = Remembered();
  StartWithKey("sk_live_mistyped");
  AwaitUnproven(servers_[1], 1);
  EXPECT_EQ(Remembered(), before);
  EXPECT_EQ(Summary(api.Pay("pm_card_visa")), "SUCCEEDED 1000");
}

TEST_F(Accounts, TestPaymentsKeepALiveKeyOut) {
  const Strings live = stripe_.Flags(StripeFake::kLiveKey);
  StartWithStripe().Pay("pm_card_visa");
  EXPECT_THAT(Refusal(live), HasSubstr("has test payments, at stripe"));
  EXPECT_THAT(Oncepayd(Strings{"accounts", "adopt"} + live).err, HasSubstr("has test payments"));
  ForgetWhatWasProven();
  EXPECT_THAT(Refusal(live),
              HasSubstr("the live stripe key, which is acct_loopback's, does not fit"));
}

TEST_F(Accounts, AnEarlierDatabaseWithBothOpensAsLiveAndLeavesTheSandboxOutOfTotals) {
  const Api sandbox = Start({"--processor-sync-interval=100ms"});
  const std::string id = sandbox.Pay("pm_sandbox_ok", "amount: 999 currency: 'EUR'").id();
  sandbox.AwaitRefund(sandbox.Refund("K", id, 100)->refund().id());
  Await("its fee", [&] { return sql_.Count("settlements") == 2; });
  const Strings live = stripe_.Flags(StripeFake::kLiveKey);
  EXPECT_THAT(Refusal(live), HasSubstr("has test payments, at sandbox"));

  // Hidden, as from a release that did not look.
  servers_.clear();
  sql_.Run("DELETE FROM accounts");
  ASSERT_EQ(Summary(PayLive(StartLive())), "SUCCEEDED 1000");
  ForgetWhatWasProven();
  sql_.Run("INSERT INTO accounts (name, processor, live) VALUES ('sandbox', 'sandbox', false)");

  EXPECT_THAT(Refusal({"--processor=sandbox"}), HasSubstr("that may be live"));
  EXPECT_THAT(Refusal(stripe_.Flags()), HasSubstr("pi_live1"));
  const Api api = StartWithKey(StripeFake::kLiveKey);
  EXPECT_THAT(Rows(*api.Totals()), ElementsAre(StartsWith("JPY 1000 0 0")));
  EXPECT_THAT(api.Settlements()->settlements(),
              ::testing::Each(::testing::Property(&pb::Settlement::payment_id, Not(id))));
  EXPECT_EQ(Summary(*api.Get(id)), "SUCCEEDED 999");
}

TEST_F(Accounts, AnEarlierDatabaseWhoseNewestPaymentIsATestStillOpensAsLive) {
  ASSERT_EQ(Summary(PayLive(StartLive())), "SUCCEEDED 1000");
  servers_.clear();
  sql_.Run("UPDATE accounts SET live = false, adopted_at = now()");
  ASSERT_EQ(Summary(StartWithKey(StripeFake::kApiKey).Pay("pm_card_visa")), "SUCCEEDED 1000");
  sql_.Run("UPDATE accounts SET adopted_at = NULL");
  ForgetWhatWasProven();
  StartWithKey(StripeFake::kLiveKey);
  EXPECT_THAT(Refusal(stripe_.Flags()), HasSubstr("has a live stripe account"));

  // Even if a test key comes first.
  ForgetWhatWasProven();
  StartWithKey(StripeFake::kApiKey);
  const Strings live = stripe_.Flags(StripeFake::kLiveKey);
  EXPECT_THAT(Refusal(live), HasSubstr("has test payments"));
  ASSERT_EQ(Oncepayd(Strings{"accounts", "adopt"} + live).exit_code, 0);
  servers_[0].program().AwaitOutput("oncepayd: this database has a live stripe account");
  EXPECT_EQ(Summary(PayLive(Start(live))), "SUCCEEDED 1000");
}

TEST_F(Accounts, ReplacedFilesTakeEffectAndARefusedKeyIsAlertedOn) {
  const std::string key = WriteFile(ScratchPath("key"), StripeFake::kApiKey);
  const std::string secret = WriteFile(ScratchPath("secret"), "whsec_first");
  const Api api = Start({"--processor=stripe", "--stripe-url", stripe_.url(),
                         "--stripe-api-key-file", key, "--stripe-webhook-secret-file", secret});
  Server& server = servers_[0];
  for (const std::string_view wrong : {StripeFake::kOtherAccountsKey, std::string_view()}) {
    WriteFile(key, wrong);
    AwaitUnproven(server, 1);
    EXPECT_EQ(Summary(api.Pay("pm_card_visa")), "SUCCEEDED 1000");
    WriteFile(key, StripeFake::kApiKey);
    AwaitUnproven(server, 0);
  }
  EXPECT_EQ(RequestsWith(StripeFake::kOtherAccountsKey), 0);

  stripe_.RevokeKey(StripeFake::kApiKey);
  const std::string id =
      api.Create("K", "amount: 1000 payment_method: 'pm_card_visa'")->payment().id();
  AwaitUnproven(server, 1);
  server.program().AwaitOutput(R"("cause":"Stripe answered 401)");
  WriteFile(key, absl::StrCat("\xEF\xBB\xBF", StripeFake::kRotatedKey, "\r\n"));
  EXPECT_EQ(Summary(*api.Wait(id)), "SUCCEEDED 1000");
  AwaitUnproven(server, 0);
  EXPECT_THAT(server.program().output(), Not(HasSubstr("sk_test")));

  const std::string event = stripe_.book().events.back().json;
  EXPECT_EQ(Deliver(event), 400);
  WriteFile(secret, absl::StrCat("whsec_first\n", StripeFake::kWebhookSecret));
  Await("the new secret", [&] { return Deliver(event) == 200; });
}

TEST_F(Accounts, ACustomerIsItsFirstUsersEvenAfterARedaction) {
  stripe_.Edit([](StripeBook& book) { book.AddMethod("pm_saved", "pm_card_visa", "cus_1"); });
  const Api alice = StartWithStripe();
  const Api bob = alice.As("bob");
  const char* renewal = "amount: 1000 customer: 'cus_1' off_session: true";
  // Naming it is not paying with it.
  const std::string pending = bob.Create("K", renewal)->payment().id();
  ASSERT_TRUE(alice.Redact("K", alice.Pay("pm_saved", renewal).id()).ok());
  const size_t requests = stripe_.requests().size();

  constexpr const char* kNotAllowed = "FAILED 0 customer_not_allowed";
  EXPECT_EQ(Summary(bob.Pay("pm_saved", "amount: 1000 customer: ' cus_1 '")), kNotAllowed);
  ASSERT_TRUE(bob.Confirm("K", pending, "pm_saved").ok());
  EXPECT_EQ(Summary(*bob.Wait(pending)), kNotAllowed);
  const auto batch = *bob.Batch(Item("B", absl::StrCat(renewal, " payment_method: 'pm_saved'")));
  EXPECT_EQ(Summary(*bob.Wait(batch.results(0).response().payment().id())), kNotAllowed);
  EXPECT_THAT(stripe_.requests(), SizeIs(requests));
  EXPECT_EQ(sql_.Count("customers c WHERE c::text LIKE '%cus_1%'"), 0);
  EXPECT_EQ(Summary(alice.Pay("pm_saved", renewal)), "SUCCEEDED 1000");

  EXPECT_EQ(Oncepayd({"accounts", "give-customer", "cus_1", "--user", " "}).exit_code, 2);
  ASSERT_EQ(Oncepayd({"accounts", "give-customer", " cus_1", "--user=bob"}).exit_code, 0);
  EXPECT_EQ(Summary(bob.Pay("pm_saved", renewal)), "SUCCEEDED 1000");
  EXPECT_EQ(Summary(alice.Pay("pm_saved", renewal)), kNotAllowed);
}

TEST_F(Accounts, OfUsersWhoRaceForACustomerOneGetsIt) {
  const std::vector<Api> replicas = {Start(), Start()};
  const Strings ends = AtOnce(8, [&](int i) {
    return Summary(replicas[i % 2].As(Key(i)).Pay("pm_sandbox_ok", "amount: 1 customer: 'cus_1'"));
  });
  EXPECT_EQ(std::ranges::count(ends, "SUCCEEDED 1"), 1);
  EXPECT_EQ(std::ranges::count(ends, "FAILED 0 customer_not_allowed"), 7);
}

TEST_F(Accounts, YenIsAssumedOnlyWhereNothingCanBeCharged) {
  const auto start = [&](const Strings& flags) {
    return Api(servers_.emplace_back(schema_.url(), flags, Strings{std::string(kNoDefaultCurrency)})
                   .address());
  };
  const char* charge = "amount: 4900 payment_method: 'pm_sandbox_ok' ";
  const Api sandbox = start({});
  EXPECT_EQ(sandbox.Create("plain")->payment().currency(), "JPY");
  for (const char* blank : {"", "currency: ' '"})
    EXPECT_THAT(sandbox.Create("K", absl::StrCat(charge, blank)).BadFields(),
                ElementsAre("currency"));
  EXPECT_EQ(EndingOf(sandbox.Batch(Item("K", charge))->results(0).error()).outcome(),
            kInvalidField);
  EXPECT_EQ(start({"--default-currency=eur"}).Create("K", charge)->payment().currency(), "EUR");
  EXPECT_EQ(sandbox.Create("K", charge).outcome(), "REPLAY");

  // A payment made here could now be confirmed there.
  const Api real = start(stripe_.Flags());
  EXPECT_EQ(real.Create("new").outcome(), kInvalidField);
  int key = 0;
  Await("the other replica", [&] { return sandbox.Create(Key(++key)).outcome() == kInvalidField; });
  EXPECT_EQ(real.Create("plain").outcome(), "REPLAY");
}

}  // namespace
}  // namespace oncepay::test
