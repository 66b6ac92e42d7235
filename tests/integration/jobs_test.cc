// Background work: whose turn it is, and how few commits it takes. These assert on order and on
// counts; scripts/bench times them.

#include "integration/stripe_fixture.h"
#include "support/accounts.h"
#include "support/floods.h"
#include "support/receiver.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

using Jobs = StripeTest;

TEST_F(Jobs, TurnsGoRoundAllOfThousandsOfUsers) {
  Start({"--processor=none"});
  // Each has three charges due.
  sql_.Run(R"(
      INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id, currency,
                            description, payment_method, customer, processor)
      SELECT now(), now(), 1, 'PROCESSING', false, 'user-' || (10000 + u), 'pay_' || u || '_' || n, 'USD', '',
             'pm_sandbox_ok', '', 'sandbox'
      FROM generate_series(1, 2400) u, generate_series(1, 3) n;
      INSERT INTO jobs (created_at, due_at, priority, amount, user_id, kind, subject, account, payment_id,
                        operation_id, action)
      SELECT now(), now(), 0, 1, user_id, 'operation', id, 'sandbox', id, id, 'charge' FROM payments)");
  Start();
  Await("all", [&] { return sql_.Count(kOwed) == 0; });
  // A record holds up to 512, in no order of its own.
  EXPECT_EQ(sql_.Value("SELECT count(DISTINCT user_id) FROM (SELECT user_id FROM payments ORDER BY "
                       "updated_at LIMIT 2400 + 512) AS first"),
            "2400");
}

TEST_F(Jobs, APayerIsNotKeptWaitingByAThousandOfAnotherUsers) {
  const Api first = StartWithStripe({"--processor-rate=1000"});
  constexpr const char* kPresent = "amount: 100 return_url: 'https://shop.example' ";
  constexpr const char* kCard = "pm_card_authenticationRequired";
  const pb::Payment own = first.As("bob").Pay(kCard, kPresent);
  ASSERT_TRUE(
      first.Batch(Items(1000, absl::StrCat(kPresent, "payment_method: '", kCard, "'"))).ok());
  Await("all to wait", [&] { return sql_.Count(kPolls) == 1001; });
  servers_[0].Kill();
  // As their waits leave them.
  sql_.Run(
      "UPDATE jobs SET due_at = now(), priority = 0 WHERE kind = 'poll' AND user_id = 'alice'");
  const Api api = Start(stripe_.Flags() + Strings{"--processor-rate=24"});
  Await("their polls to begin", [&] { return stripe_.requests("get").size() > 20; });
  stripe_.Edit([&](StripeBook& book) { book.Authenticate(own.processor_reference(), true); });
  EXPECT_EQ(Summary(*api.As("bob").WaitPastAction(own.id())), "SUCCEEDED 100");
  EXPECT_LT(stripe_.requests("get").size(), 200);
}

TEST_F(Jobs, APromptReceiverIsNotKeptWaitingBy600SlowOnes) {
  AllowManyFiles();
  Receiver prompt;
  TcpProxy slow(prompt.port());
  slow.Stall(true);
  const Api api(servers_.emplace_back(schema_.url(), Strings{}, kWebhooksToLoopback).address());
  const auto subscribe = [&](const std::string& user, int port) {
    *api.As(user).Call(&pb::WebhookService::Stub::CreateWebhookEndpoint,
                       absl::StrCat("url: 'http://127.0.0.1:", port, "'"), "K");
    return api.As(user).Create("K");
  };
  AtOnce(60, [&](int i) {
    for (int j = 0; j < 10; ++j) *subscribe(Key((i * 10) + j), slow.port());
    return 0;
  });
  Await("all to be held",
        [&] { return sql_.Count(kDeliveries + " AND lease IS NOT NULL") == 600; });
  *subscribe("prompt", prompt.port());
  prompt.AwaitAccepted(1);
  EXPECT_EQ(sql_.Count("webhook_endpoints WHERE failures > 0"), 0) << "it waited for a time-out";
}

class Commits : public StripeTest {
 protected:
  void SetUp() override {
    if (sql_.HasRealCitus()) GTEST_SKIP() << "needs a trigger";
  }
  void NoteCommits() {
    sql_.Run(R"(CREATE TABLE commits (subject text, id xid8, UNIQUE (subject, id));
                CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
                  INSERT INTO commits VALUES (coalesce(NEW.subject, OLD.subject), pg_current_xact_id())
                  ON CONFLICT DO NOTHING; RETURN NULL; END$$;
                CREATE TRIGGER noted AFTER INSERT OR UPDATE OR DELETE ON jobs FOR EACH ROW EXECUTE FUNCTION note())");
  }
  int CommitsOf(const pb::Payment& paid) {
    EXPECT_EQ(Summary(paid), "SUCCEEDED 1000");
    return sql_.Count("commits WHERE subject = '" + paid.id() + "'");
  }
};

TEST_F(Commits, AChargeTakesThreeAtStripeAndTwoAtTheSandboxAndOneMoreIfItAuthorizesFirst) {
  const Api stripe = StartWithStripe();
  const Api sandbox = Start();
  NoteCommits();
  EXPECT_EQ(CommitsOf(stripe.Pay("pm_card_visa")), 3);
  EXPECT_EQ(CommitsOf(sandbox.Pay("pm_sandbox_ok")), 2);
  EXPECT_EQ(
      CommitsOf(stripe.Pay("pm_card_visa", "amount: 1000 " + Fallback("", "pm_card_mastercard"))),
      4);
}

TEST_F(Commits, AnOperationThatChangesUnderItsLeaseIsLeasedAgainBeforeItIsSent) {
  const Api api = StartWithStripe();
  NoteCommits();
  stripe_.Inject("create", Fault::kHoldAnswer);
  const std::string id =
      api.Create("K", "amount: 1000 payment_method: 'pm_card_visa'")->payment().id();
  stripe_.AwaitHeld();
  // As when a webhook's transaction puts a capture in the place of a charge.
  sql_.Run("UPDATE jobs SET wanted_again = true WHERE kind = 'operation'");
  stripe_.Release();
  // The usual three and that one; then the lease's end, and the next.
  EXPECT_EQ(CommitsOf(*api.Wait(id)), 6);
}

TEST_F(Jobs, OneThatCannotBeReadHoldsUpNoOther) {
  Server server(schema_.url(), {"--processor=none"});
  server.Kill();
  sql_.Run(R"(
      INSERT INTO payments (created_at, updated_at, amount, status, manual_capture, user_id, id, currency,
                            description, payment_method, customer, processor, metadata)
      SELECT now(), now(), 1, 'PROCESSING', false, 'alice', 'pay_' || n, 'USD', '', 'pm_sandbox_ok', '',
             'sandbox', CASE n WHEN 7 THEN '[]'::jsonb END
      FROM generate_series(1, 40) n;
      INSERT INTO jobs (created_at, due_at, priority, amount, user_id, kind, subject, account, payment_id,
                        operation_id, action)
      SELECT now(), now(), 0, 1, user_id, 'operation', id, 'sandbox', id, id, 'charge' FROM payments)");
  const Server sender(schema_.url());
  Await("the others", [&] { return sql_.Count(kOwed) == 1; });
  Await("it to be given back, as never sent", [&] {
    return sql_.Count(kOwed + " AND tries = 0 AND last_error = 'it could not be read'") == 1;
  });
}

}  // namespace
}  // namespace oncepay::test
