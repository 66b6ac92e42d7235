// Accounts that a command adds beside the one that the flags describe.

#include <future>

#include "integration/accounts_fixture.h"

namespace oncepay::test {
namespace {

constexpr const char* kNoAccount = "FAILED_PRECONDITION NO_ACCOUNT";
constexpr const char* kNotTheirs = "NOT_FOUND ACCOUNT_NOT_FOUND";

class AddedAccounts : public AccountsTest {
 protected:
  // Where a charge with these fields goes, or why it does not.
  static std::string Where(const Api& api, const std::string& fields = "") {
    static int keys = 0;
    const auto got =
        api.Create(Key(--keys), "amount: 1000 payment_method: 'pm_sandbox_ok' " + fields);
    return got.ok() ? api.Wait(got->payment().id())->account() : got.outcome();
  }
  static Strings Listed(const Api& api) {
    Strings names;
    for (std::string token;;) {
      const auto page = api.Call(&pb::AccountService::Stub::ListAccounts,
                                 "page_size: 2 page_token: '" + token + "'");
      for (const pb::Account& account : page->accounts())
        names.push_back(account.name() + (account.disabled() ? " disabled" : ""));
      token = page->next_page_token();
      if (token.empty()) return names;
    }
  }
  void Disable(const Api& api, const std::string& name) {
    ASSERT_EQ(Accounts({"disable", name}).exit_code, 0);
    Await("the change", [&] { return std::ranges::count(Listed(api), name + " disabled") > 0; });
  }
  Strings StripeFlags(std::string_view key = StripeFake::kApiKey) const {
    return stripe_.Flags(key) +
           Strings{"--stripe-webhook-secret", std::string(StripeFake::kWebhookSecret)};
  }
};

TEST_F(AddedAccounts, APaymentGoesByNameThenByCurrencyPriorityAndAge) {
  const Api alice = StartWithAccounts();
  const Api bob = alice.As("bob");
  Add(alice, "euros", {"--processor=sandbox", "--currency", " eur,chf", "--priority=-1"});
  Add(alice, "later");
  Add(bob, "bobs", {"--processor=sandbox", "--user=bob", "--currency=USD", "--priority=9"});
  EXPECT_THAT(Listed(alice), ElementsAre("euros", "sandbox", "later"));
  EXPECT_THAT(Listed(bob.OverHttp(servers_[0].http_port())),
              ElementsAre("bobs", "euros", "sandbox", "later"));

  EXPECT_EQ(Where(alice, "currency: 'EUR'"), "euros");
  EXPECT_EQ(Where(alice, "currency: 'USD'"), "sandbox");
  EXPECT_EQ(Where(alice, "account: ' Later '"), "later");
  EXPECT_EQ(Where(alice, "account: 'euros' currency: 'USD'"), kNoAccount);
  for (const char* fields : {"account: 'bobs'", "account: 'nobodys'",
                             "fallbacks { account: 'bobs' payment_method: 'x' }"})
    EXPECT_EQ(Where(alice, fields), kNotTheirs) << fields;
  EXPECT_EQ(alice.Create("K", "amount: 1 account: 'bobs'").outcome(), kNotTheirs);

  EXPECT_EQ(Where(bob, "currency: 'USD'"), "bobs");
  EXPECT_EQ(Where(bob, "currency: 'EUR'"), kNoAccount);
  Disable(bob, "bobs");
  EXPECT_EQ(Where(bob, "currency: 'USD'"), kNoAccount);
  EXPECT_EQ(Where(bob, "account: 'later'"), "later");

  const std::string pending = alice.Create("P", "amount: 1000 account: 'later'")->payment().id();
  ASSERT_TRUE(alice.Confirm("K", pending, "pm_sandbox_ok").ok());
  EXPECT_EQ(AttemptsOf(*alice.Wait(pending)), "later CHOSEN");
}

TEST_F(AddedAccounts, ACustomerGoesWhereItHasPaidAndNotWhereItWasOnlyTried) {
  const Api api = StartWithAccounts();
  const pb::Payment first = api.Pay("pm_sandbox_ok", "amount: 1000 customer: 'cus_1'");
  api.Pay("pm_sandbox_declined", "amount: 1000 customer: 'cus_2'");
  ASSERT_TRUE(
      api.Redact("K", api.Pay("pm_sandbox_ok", "amount: 1000 customer: 'cus_3'").id()).ok());
  Add(api, "own", {"--processor=sandbox", "--user=alice"});
  EXPECT_EQ(Where(api, "customer: 'cus_1'"), "sandbox");
  EXPECT_EQ(Where(api, "customer: 'cus_2'"), "own");
  EXPECT_EQ(Where(api, "customer: 'cus_3'"), "sandbox");
  EXPECT_EQ(api.Batch(Item("B", "amount: 1 payment_method: 'pm_sandbox_ok' customer: 'cus_1'"))
                ->results(0)
                .response()
                .payment()
                .account(),
            "sandbox");
  const std::string pending = api.Create("P", "amount: 1000 customer: 'cus_1'")->payment().id();
  EXPECT_EQ(api.Confirm("K", pending, "pm_sandbox_ok")->payment().account(), "sandbox");

  // Its token means nothing at another account.
  const char* renewal = "amount: 1000 payment_method: 'pm_sandbox_ok' customer: 'cus_1'";
  ASSERT_TRUE(api.Create("R", renewal).ok());
  Disable(api, "sandbox");
  EXPECT_EQ(Where(api, "customer: 'cus_1'"), kNoAccount);
  EXPECT_EQ(api.Create("R", renewal).outcome(), "REPLAY");
  EXPECT_EQ(api.AwaitRefund(api.Refund("K", first.id())->refund().id()).status(),
            pb::REFUND_STATUS_SUCCEEDED);
}

TEST_F(AddedAccounts, ListsAndReportsAreFilteredByAccount) {
  const Api api = StartWithAccounts({"--processor-sync-interval=100ms"});
  Add(api, "eu");
  api.Pay("pm_sandbox_dispute_lost");
  const std::string id = api.Pay("pm_sandbox_ok", "amount: 2000 account: 'eu'").id();
  api.AwaitRefund(api.Refund("K", id, 500)->refund().id());
  Await("the lines", [&] { return api.Settlements()->settlements_size() == 4; });
  EXPECT_EQ(api.List("account: 'EU' include_total_size: true")->total_size(), 1);
  EXPECT_THAT(api.ListRefunds("account: 'eu'")->refunds(), SizeIs(1));
  EXPECT_THAT(api.ListRefunds("account: 'sandbox'")->refunds(), IsEmpty());
  EXPECT_THAT(api.Disputes("account: 'eu'")->disputes(), IsEmpty());
  EXPECT_THAT(api.Disputes("account: 'sandbox'")->disputes(), SizeIs(1));
  EXPECT_THAT(api.Settlements("account: 'eu'")->settlements(), SizeIs(2));
  EXPECT_THAT(Rows(*api.Totals("account: 'eu'")), ElementsAre("JPY 2000 500 0 60 1440"));
  // As an earlier release has stored them.
  sql_.Run("UPDATE settlements SET account = NULL WHERE kind = 'charge'");
  EXPECT_THAT(Rows(*api.Totals("account: 'eu'")), ElementsAre("JPY 2000 500 0 60 1440"));
  EXPECT_THAT(Rows(*api.Totals()), ElementsAre(::testing::StartsWith("JPY 3000 500 1000 ")));
  EXPECT_THAT(api.List("account: ' '").BadFields(), ElementsAre("account"));

  const auto oncepay = [&](const Strings& arguments) {
    return RunProgram(
               Strings{"oncepay", "--address", servers_[0].address(), "-H", "X-User-Id: alice"} +
               arguments)
        .out;
  };
  EXPECT_THAT(oncepay({"export", "payments", "--account=eu"}),
              AllOf(HasSubstr(id), Not(HasSubstr("dispute_lost"))));
  EXPECT_THAT(oncepay({"accounts", "list"}), HasSubstr("\neu "));
}

TEST_F(AddedAccounts, CredentialsAreSealedAndWorkOnEveryReplicaThatHasTheKey) {
  const Api api = StartWithAccounts({"--log-level=debug"});
  Add(api, "us", StripeFlags());
  const char* charge = "amount: 1000 account: 'us'";
  const pb::Payment paid = api.Pay("pm_card_visa", charge);
  EXPECT_EQ(Summary(paid) + " " + paid.processor() + " " + paid.account(),
            "SUCCEEDED 1000 stripe us");
  const std::string shown = sql_.Value(
                                "SELECT concat(a, encode(sealed_credentials, 'escape')) FROM "
                                "accounts a WHERE name = 'us'") +
                            Accounts({"list", "--json"}).out + servers_[0].program().output();
  EXPECT_THAT(shown, AllOf(HasSubstr("acct_loopback"), Not(HasSubstr("sk_test")),
                           Not(HasSubstr("whsec_"))));
  EXPECT_EQ(Accounts({"check", "us"}).out, "us ok acct_loopback\n");
  ASSERT_EQ(servers_[0].Terminate(), 0);

  const Strings other = {"--secrets-key=another secrets key that is long enough"};
  const auto refusal = [&](const Strings& keys) {
    return Oncepayd(Strings{"serve", "--listen=127.0.0.1:0"} + keys).err;
  };
  EXPECT_THAT(refusal(other), HasSubstr("the account us were sealed under another --secrets-key"));
  EXPECT_THAT(refusal({"--secrets-key=short"}), HasSubstr("32 characters"));
  EXPECT_THAT(Oncepayd(Strings{"accounts", "add", "eu", "--processor=sandbox"} + other).err,
              HasSubstr("another --secrets-key"));
  const Api keyless = Start();
  servers_[1].program().AwaitOutput("the account us need a --secrets-key");
  const std::string waiting = Begin(keyless, "pm_card_visa", charge);
  Await("the metric",
        [&] { return servers_[1].Metric(R"(oncepay_processor_key_unproven{account="us"})") == 1; });
  EXPECT_EQ(sql_.Count(kOwed + " AND tries = 0"), 1);

  ASSERT_EQ(Oncepayd(Strings{"accounts", "reseal"} + other + kWithSecretsKey).exit_code, 0);
  EXPECT_THAT(refusal(kWithSecretsKey), HasSubstr("another --secrets-key"));
  Start(other);
  EXPECT_EQ(Summary(*keyless.Wait(waiting)), "SUCCEEDED 1000");
}

TEST_F(AddedAccounts, AMerchantAccountIsAddedOnceAndNeverSwapped) {
  const Api api = StartWithAccounts();
  Add(api, "us", StripeFlags());
  api.Pay("pm_card_visa", "amount: 1000 account: 'us'");
  const auto refusal = [&](const Strings& arguments) {
    const std::string before = Accounts({"list"}).out;
    const Ran ran = Accounts(arguments);
    EXPECT_NE(ran.exit_code, 0);
    EXPECT_EQ(Accounts({"list"}).out, before);
    return ran.err;
  };
  for (const std::string_view key :
       {StripeFake::kApiKey, StripeFake::kRotatedKey, StripeFake::kRestrictedKey})
    EXPECT_THAT(refusal(Strings{"add", "again"} + StripeFlags(key)),
                HasSubstr("is already the account us"));
  EXPECT_THAT(Oncepayd(Strings{"serve", "--listen=127.0.0.1:0"} + stripe_.Flags()).err,
              HasSubstr("is already the account us"));
  EXPECT_THAT(refusal(Strings{"add", "US"} + StripeFlags(StripeFake::kOtherAccountsKey)),
              HasSubstr("has that name already"));
  EXPECT_THAT(refusal(Strings{"add", "live"} + StripeFlags(StripeFake::kLiveKey)),
              HasSubstr("has test payments"));
  EXPECT_THAT(refusal(Strings{"add", "typo"} + StripeFlags("sk_test_mistyped")),
              HasSubstr("refuses these credentials"));
  EXPECT_THAT(refusal({"add", "a b", "--processor=sandbox"}), HasSubstr("name"));
  EXPECT_THAT(refusal({"add", "x", "--processor=sandbox", "--currency=EURO"}),
              HasSubstr("--currency"));
  EXPECT_THAT(refusal({"add", "x", "--processor=sandbox", "--user", " "}), HasSubstr("--user"));
  EXPECT_THAT(refusal({"add", "x"}), HasSubstr("--processor"));
  EXPECT_THAT(
      Oncepayd(Strings{"accounts", "add", "x"} + StripeFlags(StripeFake::kOtherAccountsKey)).err,
      HasSubstr("give --secrets-key"));
  EXPECT_THAT(
      refusal({"update", "us", "--stripe-api-key", std::string(StripeFake::kOtherAccountsKey)}),
      AllOf(HasSubstr("acct_other"), HasSubstr("acct_loopback"), HasSubstr("cannot be swapped")));
  EXPECT_THAT(refusal({"update", "us", "--stripe-api-key", std::string(StripeFake::kLiveKey)}),
              HasSubstr("is a test one"));
  EXPECT_THAT(refusal({"update", "sandbox", "--user=bob"}), HasSubstr("all users share it"));
  EXPECT_THAT(refusal({"disable", "nobodys"}), HasSubstr("no account has that name"));
}

TEST_F(AddedAccounts, ALiveDatabaseTakesMoreLiveAccountsButNoTestOne) {
  ASSERT_EQ(Oncepayd({"migrate"}).exit_code, 0);
  AddAccount(schema_.url(), "trial", {"--processor=sandbox"});
  AddAccount(schema_.url(), "us", StripeFlags(StripeFake::kLiveKey));
  EXPECT_THAT(Accounts({"list"}).out,
              AllOf(HasSubstr("us\tstripe\tlive"), Not(HasSubstr("trial"))));
  for (const Strings& flags :
       {Strings{"--processor=sandbox"}, adyen_.Flags(), StripeFlags(StripeFake::kOtherAccountsKey)})
    EXPECT_THAT(Accounts(Strings{"add", "test"} + flags).err,
                HasSubstr("has a live stripe account"));
}

TEST_F(AddedAccounts, ARefusedKeyFailsNoPaymentAndAnUpdateMendsIt) {
  const Api api = StartWithAccounts();
  Add(api, "us", StripeFlags());
  stripe_.RevokeKey(StripeFake::kApiKey);
  const std::string id = Begin(api, "pm_card_visa", "amount: 1000 account: 'us'");
  servers_[0].program().AwaitOutput("the processor refuses an account's key");
  Await("the metric",
        [&] { return servers_[0].Metric(R"(oncepay_processor_key_unproven{account="us"})") == 1; });
  // It may be this replica's trouble alone, so it moves no other's payments.
  EXPECT_EQ(servers_[0].Metric(R"(oncepay_processor_down{account="us"})"), 0);
  EXPECT_THAT(Accounts({"check", "us"}).err, HasSubstr("refuses these credentials"));
  // The config of `serve` describes another account.
  const Ran updated =
      RunProgram(Strings{"oncepayd", "accounts", "update", "us", "--stripe-api-key",
                         std::string(StripeFake::kRotatedKey)} +
                     kWithSecretsKey,
                 {"ONCEPAY_DATABASE_URL=" + schema_.url(), "ONCEPAY_PROCESSOR=sandbox",
                  "ONCEPAY_STRIPE_WEBHOOK_SECRET=whsec_other"});
  ASSERT_EQ(updated.exit_code, 0) << updated.err;
  EXPECT_EQ(Summary(*api.Wait(id)), "SUCCEEDED 1000");
  const std::string event = stripe_.book().events.back().json;
  EXPECT_EQ(RestConnection(servers_[0].http_port())
                .Send(RenderRequest("POST /processors/stripe/us/events",
                                    {{"Stripe-Signature", StripeFake::Sign(event)}}, event))
                .Receive()
                .status,
            200);
}

TEST_F(AddedAccounts, AnAddTakesNoCredentialThatIsMeantForServe) {
  StartWithAccounts();

  const Ran added =
      RunProgram(Strings{"oncepayd", "accounts", "add", "nl", "--processor=adyen",
                         "--adyen-api-key=key", "--adyen-merchant-account=Other"} +
                     kWithSecretsKey,
                 {"ONCEPAY_DATABASE_URL=" + schema_.url(), "ONCEPAY_ADYEN_HMAC_KEY=abcd"});
  EXPECT_THAT(added.err, HasSubstr("needs --adyen-hmac-key"));
}

TEST_F(AddedAccounts, AnUpdateUndoesNoCommandThatHasOvertakenIt) {
  const Api api = StartWithAccounts();
  Add(api, "nl", adyen_.Flags());
  adyen_.Inject("payment_methods", AdyenFake::Fault::kHoldAnswer);
  auto update = std::async(std::launch::async,
                           [&] { return Accounts({"update", "nl", "--adyen-hmac-key=abcd"}); });
  adyen_.AwaitHeld();
  EXPECT_EQ(Accounts({"disable", "nl"}).exit_code, 0);
  adyen_.Release();
  EXPECT_THAT(update.get().err, HasSubstr("meanwhile; try again"));
  EXPECT_EQ(sql_.Count("accounts WHERE disabled"), 1);
}

TEST_F(AddedAccounts, OneAccountsWebhookChangesNothingAtAnother) {
  const Api api = StartWithAccounts();
  AddAdyen(api);
  AdyenFake other(AdyenFake::kOtherMerchant);
  Add(api, "other", other.Flags());
  const std::string id = Begin(api, "adyen_ok", kAtAdyen);
  const std::vector<nlohmann::json> items = adyen_.AwaitWebhooks(2);
  for (nlohmann::json item : items) {
    for (const std::string_view merchant : {AdyenFake::kMerchant, AdyenFake::kOtherMerchant}) {
      item["merchantAccountCode"] = merchant;
      EXPECT_EQ(AdyenFake::Deliver(servers_[0].http_port(), "/processors/adyen/other/events",
                                   AdyenFake::Envelope({AdyenFake::Signed(item)})),
                200);
    }
  }
  Await("both to be looked at",
        [&] { return sql_.Count("jobs WHERE kind = 'inbox' AND tries > 1") == 1; });
  EXPECT_EQ(Summary(*api.Get(id)), "PROCESSING 0");
  for (const char* path : {"/processors/adyen/nobodys/events", "/processors/stripe/nl/events",
                           "/processors/sandbox/events", "/processors/events"})
    EXPECT_EQ(AdyenFake::Deliver(servers_[0].http_port(), path, AdyenFake::Envelope(items)), 404)
        << path;
  ASSERT_EQ(DeliverFromAdyen(items[1]), 200);
  EXPECT_EQ(Summary(*api.Wait(id)), "SUCCEEDED 1000");
}

TEST_F(AddedAccounts, OneThatHangsWithAllItsPlacesTakenHoldsUpNoOther) {
  const Api api = StartWithAccounts({"--processor-timeout=300s"});
  AddAdyen(api);
  Add(api, "us", StripeFlags());
  adyen_.SetHanging(true);
  for (int i = 0; i < 80; ++i) Begin(api, "adyen_ok", kAtAdyen);
  Await("its places to fill", [&] { return sql_.Count(kOwed + " AND lease IS NOT NULL") == 64; });
  EXPECT_EQ(Summary(api.Pay("pm_card_visa", "amount: 1000 account: 'us'")), "SUCCEEDED 1000");
  EXPECT_EQ(sql_.Count(kOwed), 80);
  adyen_.SetHanging(false);
}

}  // namespace
}  // namespace oncepay::test
