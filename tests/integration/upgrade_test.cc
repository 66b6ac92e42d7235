// Databases of earlier releases, and requests and schemas of later ones.

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "integration/fixture.h"
#include "support/stripe_fake.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;
using Upgrades = ServerTest;

constexpr const char* kUnknownField = "FAILED_PRECONDITION UNKNOWN_FIELD";

constexpr const char* kRecordedSigningKey =
    "--webhook-signing-key=the signing key of the recorded release";

// tests/releases/record writes each release's directory.
class Released : public ::testing::TestWithParam<const char*> {
 protected:
  Released() {
    sql_.Run(File("dump.sql"));
    if (sql_.HasCitus()) sql_.Run(ReadFile(ONCEPAY_SOURCE_DIR "/tests/releases/distribute.sql"));
  }

  static std::string File(std::string_view name) {
    return ReadFile(absl::StrCat(ONCEPAY_SOURCE_DIR "/tests/releases/", GetParam(), "/", name));
  }

  const Schema schema_;
  Sql sql_{schema_.url()};
  const std::string bearer_ =
      absl::StrCat("Bearer ", absl::StripAsciiWhitespace(File("api-key.txt")));
};

INSTANTIATE_TEST_SUITE_P(Each, Released, ::testing::Values("0.1.0", "0.2.0"));

TEST_P(Released, EveryCallGetsTheAnswerThatItGotThen) {
  const Server server(
      schema_.url(),
      {"--auth=api-key", "--processor=none",
       "--webhook-signing-key=a key that is new, and comes first", kRecordedSigningKey},
      {std::string(kNoDefaultCurrency)});
  const int payments = sql_.Count("payments");
  const Strings lines = absl::StrSplit(File("calls.jsonl"), '\n', absl::SkipEmpty());
  ASSERT_THAT(lines, SizeIs(::testing::Gt(20)));
  for (const std::string& line : lines) {
    const Json call = Json::parse(line);
    const Ran ran = RunProgram(
        {"grpcurl", "-plaintext", "-format-error", "-H", "authorization: " + bearer_, "-H",
         "idempotency-key: " + call["key"].get<std::string>(), "-d", call["request"].dump(),
         server.address(), "payments.v1." + call["method"].get<std::string>()});
    const Json now = Json::parse(ran.out + ran.err);
    // Fields may be added, but neither changed nor removed; and lists keep their length.
    for (const Json& change : Json::diff(call["answer"], now)) {
      EXPECT_TRUE(change["op"] == "add" && !change["path"].get<std::string>().ends_with("/-"))
          << call["key"] << ": " << change;
    }
    if (call["key"] != "-" && call["key"] != "voided") {
      EXPECT_EQ(now["replayed"], true) << line;
    }
  }
  EXPECT_EQ(sql_.Count("payments"), payments);
}

TEST_P(Released, OwedWorkIsDoneReferencesHoldAndTheFeedGoesOn) {
  ASSERT_EQ(sql_.Count("(SELECT DISTINCT status FROM payments) s"), 6);
  ASSERT_EQ(sql_.Count("(SELECT DISTINCT status FROM refunds) s"), 3);
  ASSERT_EQ(sql_.Count("operations"), 3);
  const int last = std::stoi(sql_.Value("SELECT max(sequence) FROM events WHERE user_id = 'dev'"));
  sql_.Run("UPDATE operations SET due_at = now()");
  // However old the record is, its hold and its payer still have time.
  ASSERT_EQ(RunProgram({"oncepayd", "migrate", "--database-url", schema_.url()}).exit_code, 0);
  for (const char* column : {"capture_expires_at", "action_expires_at"})
    sql_.Run(absl::StrCat("UPDATE payments SET ", column, " = now() + '1 day' WHERE ", column,
                          " IS NOT NULL"));
  const Server server(schema_.url(), {"--auth=api-key"});
  const Api api = Api(server.address()).With("authorization", bearer_);

  const auto watch = api.WatchFrom(last);
  const std::array events = {watch->Next().value(), watch->Next().value()};
  EXPECT_EQ(events[1].sequence(), last + 2);
  EXPECT_THAT((Strings{events[0].type(), events[1].type()}),
              ::testing::UnorderedElementsAre("payment.succeeded", "refund.succeeded"));
  EXPECT_EQ(api.Create("new", "amount: 1 reference: 'order-1'").outcome(),
            "ALREADY_EXISTS REFERENCE_ALREADY_USED");
  const std::string held = api.List("status: PAYMENT_STATUS_AUTHORIZED")->payments(0).id();
  EXPECT_EQ(Summary(*api.Wait(api.Capture("new", held)->payment().id())), "SUCCEEDED 5000");
}

TEST_P(Released, CaptureTimesAreThoseOfTheirEventsEvenAfterARefund) {
  const Server server(schema_.url(), {"--auth=api-key", "--processor=none"});
  const Api api = Api(server.address()).With("authorization", bearer_);
  const pb::ListEventsResponse feed = *api.Events("page_size: 1000");
  int refunded = 0;
  for (const pb::Event& event : feed.events()) {
    if (event.type() != "payment.succeeded") continue;
    const pb::Payment now = *api.Get(event.payment().id());
    const bool has_changed = ToTime(now.update_time()) != ToTime(event.payment().update_time());
    refunded += has_changed ? 1 : 0;
    const bool had_none = !event.payment().has_capture_time();
    EXPECT_EQ(
        ToTime(now.capture_time()),
        ToTime(has_changed && had_none ? event.create_time() : event.payment().update_time()));
  }
  EXPECT_GT(refunded, 0);
}

TEST_P(Released, OldPaymentsHaveHistoriesAndTotalsAndCanBeRedacted) {
  const Server server(schema_.url(), {"--auth=api-key", "--processor=none"});
  const Api api = Api(server.address()).With("authorization", bearer_);
  const pb::ListEventsResponse feed = *api.Events("page_size: 1000");
  const pb::ListPaymentsResponse all = *api.List();
  const Strings totals = Rows(*api.Totals());
  int64_t kept = 0;
  int redacted = 0;
  for (const pb::Payment& payment : all.payments()) {
    kept += payment.captured_amount() - payment.refunded_amount() - payment.disputed_amount();
    redacted += api.Redact(payment.id(), payment.id()).ok() ? 1 : 0;
    EXPECT_EQ(ToTime(api.Get(payment.id())->capture_time()), ToTime(payment.capture_time()));
    EXPECT_EQ(api.Events("payment_id: '" + payment.id() + "'")->events_size(),
              std::ranges::count_if(feed.events(), [&](const pb::Event& event) {
                return event.payment().id() + event.refund().payment_id() +
                           event.dispute().payment_id() ==
                       payment.id();
              }));
  }
  EXPECT_GT(redacted, 3);
  const pb::Summary summary = *api.Totals();
  EXPECT_EQ(Rows(summary), totals);
  for (const pb::Summary::Total& total : summary.totals())
    kept -= total.net_amount() + total.fee_amount();
  EXPECT_EQ(kept, 0);
  EXPECT_EQ(sql_.Count("payments WHERE status = 'AUTHORIZED' AND capture_expires_at IS NULL AND id "
                       "NOT IN (SELECT subject FROM jobs WHERE kind = 'poll')"),
            0);
}

TEST_P(Released, AKeyThatDoesNotFitIsRefusedBeforeAnyMigration) {
  StripeFake stripe;
  const int migrations = sql_.Count("schema_migrations");
  const auto refusal = [&](const Strings& flags) {
    const Ran ran = RunProgram(Strings{"oncepayd", "serve", "--migrate", "--listen=127.0.0.1:0",
                                       "--database-url", schema_.url()} +
                               flags);
    EXPECT_EQ(sql_.Count("schema_migrations"), migrations) << ran.err;
    return ran.err;
  };
  EXPECT_THAT(refusal(stripe.Flags(StripeFake::kLiveKey)), HasSubstr("has test payments"));
  sql_.Run("UPDATE payments SET processor = 'stripe' WHERE status = 'SUCCEEDED'");
  EXPECT_THAT(refusal(stripe.Flags()), HasSubstr("does not fit this database"));
  EXPECT_THAT(refusal({"--processor=sandbox"}), HasSubstr("may be live"));
  EXPECT_THAT(refusal({"--tls-cert=missing.pem", "--tls-key=missing.pem"}),
              HasSubstr("missing.pem"));
  EXPECT_THAT(refusal({"--webhook-ca", WriteFile(ScratchPath("ca"), "junk")}),
              HasSubstr("--webhook-ca"));
  EXPECT_THAT(refusal({"--http-listen", stripe.url().substr(sizeof "http:/")}),
              HasSubstr("--http-listen"));
}

TEST_P(Released, ADeclineThatWasLeftOpenIsCanceled) {
  StripeFake stripe;
  stripe.Edit([](StripeBook& book) {
    book.Apply(
        "create", "",
        {{"amount", "5000"}, {"currency", "eur"}, {"payment_method", "pm_card_chargeDeclined"}});
    book.Apply("confirm", "pi_1", {{"off_session", "true"}});
  });
  ASSERT_EQ(stripe.book().intents.at("pi_1")["status"], "requires_payment_method");
  sql_.Run(
      "UPDATE payments SET processor = 'stripe', processor_reference = 'pi_1' WHERE status = "
      "'FAILED'");
  if (GetParam() != std::string_view("0.1.0")) sql_.Run("UPDATE payments SET failure_message = ''");
  const Server server(schema_.url(), stripe.Flags());
  Await("the cancel", [&] { return stripe.book().intents.at("pi_1")["status"] == "canceled"; });
}

class ReleasedWithBackOffice : public Released {};
INSTANTIATE_TEST_SUITE_P(Each, ReleasedWithBackOffice, ::testing::Values("0.2.0"));

TEST_P(ReleasedWithBackOffice, ScopedKeysAndSharedCustomersHold) {
  const Server server(schema_.url(), {"--auth=api-key"});
  const auto with = [&](std::string_view secret) {
    return Api(server.address())
        .With("authorization", absl::StrCat("Bearer ", absl::StripAsciiWhitespace(secret)));
  };
  const Api reader = with(File("scoped-key.txt"));
  EXPECT_TRUE(reader.List().ok());
  EXPECT_EQ(reader.Create("K").outcome(), "PERMISSION_DENIED SCOPE_MISSING");

  const auto renew = [&](std::string_view secret, const char* customer) {
    return Summary(
        with(secret).Pay("pm_sandbox_ok", absl::StrCat("amount: 1 customer: '", customer, "'")));
  };
  const std::string stranger =
      RunProgram({"oncepayd", "keys", "create", "--user=stranger", "--database-url", schema_.url()})
          .out;
  EXPECT_EQ(renew(stranger, "cus_shared"), "FAILED 0 customer_not_allowed");
  EXPECT_EQ(renew(File("neighbours-key.txt"), "cus_1"), "FAILED 0 customer_not_allowed");
  for (const char* file : {"api-key.txt", "neighbours-key.txt"})
    EXPECT_EQ(renew(File(file), "cus_shared"), "SUCCEEDED 1");
}

template <typename Message>
Message WithUnknownField(Given<Message> given) {
  given.message.GetReflection()->MutableUnknownFields(&given.message)->AddVarint(999, 1);
  return given.message;
}

TEST_F(Upgrades, NoMutationIsCarriedOutWithoutAFieldThatItHolds) {
  const Api api = Start();
  const auto create = WithUnknownField<pb::CreatePaymentRequest>("amount: 999");
  const auto refused = api.Create("K", create);
  EXPECT_EQ(refused.outcome(), kUnknownField);
  EXPECT_EQ(refused.ErrorMetadata("field_number"), "999");
  EXPECT_EQ(
      api.Order("K", WithUnknownField<pb::CreateOrderRequest>("item: 'a' quantity: 1")).outcome(),
      kUnknownField);
  EXPECT_EQ(
      api.Void("K", WithUnknownField<pb::VoidKeyRequest>("method: 'CreatePayment'")).outcome(),
      kUnknownField);
  const char* items =
      "items { idempotency_key: 'a' } items { idempotency_key: 'b' request { amount: 1 } }";
  EXPECT_EQ(api.Batch(WithUnknownField<pb::BatchCreatePaymentsRequest>(items)).outcome(),
            kUnknownField);
  EXPECT_EQ(sql_.Count("idempotency_keys"), 0);

  pb::BatchCreatePaymentsRequest batch = Given<pb::BatchCreatePaymentsRequest>(items).message;
  *batch.mutable_items(0)->mutable_request() = create;
  const auto results = *api.Batch(batch);
  EXPECT_EQ(EndingOf(results.results(0).error()).outcome(), kUnknownField);
  EXPECT_TRUE(results.results(1).has_response());
  EXPECT_THAT(api.List(WithUnknownField<pb::ListPaymentsRequest>(""))->payments(), SizeIs(1));
}

TEST_F(Upgrades, ARequestThatALaterReleaseStoredIsNotTakenForOneWithoutItsField) {
  const Api api = Start();
  const std::string id = api.Create("K")->payment().id();
  sql_.Run(R"(UPDATE idempotency_keys SET request = request || '\xb83e01'::bytea)");
  const auto reused = api.Create("K");
  EXPECT_EQ(reused.outcome(), kReused);
  EXPECT_THAT(reused.status.error_message(),
              AllOf(HasSubstr("took effect, on " + id), Not(HasSubstr("new key"))));
}

TEST_F(Upgrades, AReplicaThatIsTooOldForTheSchemaStopsServing) {
  const Api api = Start();
  ASSERT_TRUE(api.Create("K").ok());
  sql_.Run("UPDATE oldest_release SET version = '0.10.0'");
  servers_[0].AwaitUnready("needs Oncepay 0.10.0 or later");
  EXPECT_EQ(api.Create("new").outcome(), kDatabaseAway);
  EXPECT_EQ(api.List().outcome(), kDatabaseAway);
  for (const Strings& command :
       std::vector<Strings>{{"serve"}, {"serve", "--migrate"}, {"keys", "list"}})
    EXPECT_THAT(Oncepayd(command).err, HasSubstr("needs Oncepay 0.10.0 or later"));
  sql_.Run("UPDATE oldest_release SET version = '0.3.0'");
  servers_[0].AwaitReady();
  EXPECT_EQ(api.Create("K").outcome(), "REPLAY");
}

}  // namespace
}  // namespace oncepay::test
