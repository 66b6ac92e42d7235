// The rules for idempotency keys, one caller at a time.

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

using Keys = ServerTest;

constexpr const char* kInvalidKey = "INVALID_ARGUMENT IDEMPOTENCY_KEY_INVALID";
constexpr const char* kExpired = "FAILED_PRECONDITION IDEMPOTENCY_KEY_EXPIRED";

Api FirstSent(const Api& api, absl::Duration ago) {
  return api.With("idempotency-first-sent", ToRfc3339(absl::Now() - ago));
}

TEST_F(Keys, TenSendsMakeOnePaymentAndNineEqualReplays) {
  const Api api = Start();
  const auto first = api.Create("K");
  EXPECT_EQ(first.outcome(), "OK");
  EXPECT_FALSE(first->replayed());
  EXPECT_THAT(first->payment().id(), StartsWith("pay_"));
  EXPECT_EQ(first->payment().status(), pb::PAYMENT_STATUS_PENDING);
  EXPECT_EQ(first->payment().currency(), "JPY");
  EXPECT_EQ(ToTime(first->key_expire_time()) - ToTime(first->payment().create_time()),
            absl::Hours(24));
  pb::CreatePaymentResponse expected = *first;
  expected.set_replayed(true);
  for (int i = 0; i < 9; ++i) {
    const auto again = api.Create("K");
    EXPECT_EQ(again.outcome(), "REPLAY");
    EXPECT_THAT(*again, Equals(expected));
  }
  EXPECT_THAT(*api.Get(first->payment().id()), Equals(first->payment()));
  EXPECT_EQ(api.List("include_total_size: true")->total_size(), 1);
  EXPECT_EQ(sql_.Count(kAllEvents), 1);
}

TEST_F(Keys, AKeyBelongsToOneUserAndOneMethodAndIsCaseSensitive) {
  const Api api = Start();
  EXPECT_EQ(api.Create("K").outcome(), "OK");
  EXPECT_EQ(api.Create("k").outcome(), "OK");
  EXPECT_EQ(api.As("bob").Create("K").outcome(), "OK");
  EXPECT_EQ(api.Order("K").outcome(), "OK");
  EXPECT_EQ(sql_.Count("payments"), 3);
  EXPECT_EQ(sql_.Count("orders"), 1);
}

TEST_F(Keys, TheStoredHashNeverChanges) {
  ASSERT_TRUE(Start().Create("K").ok());
  EXPECT_EQ(
      sql_.Count(
          R"(idempotency_keys WHERE key_hash = sha256('/payments.v1.PaymentService/CreatePayment\000K'))"),
      1);
}

TEST_F(Keys, AMissingKeyIsRefusedUnlessKeysAreOptional) {
  const Api strict = Start();
  EXPECT_EQ(strict.Create("").outcome(), "INVALID_ARGUMENT IDEMPOTENCY_KEY_MISSING");
  EXPECT_EQ(strict.Order("").outcome(), "INVALID_ARGUMENT IDEMPOTENCY_KEY_MISSING");
  const Api lax = Start({"--key-policy=optional"});
  for (int i = 0; i < 2; ++i) {
    EXPECT_FALSE(lax.Create("")->has_key_expire_time());
    EXPECT_EQ(lax.Order("").outcome(), "OK");
  }
  EXPECT_EQ(lax.Create("   ").outcome(), kInvalidKey);
  EXPECT_EQ(lax.With("idempotency-key", "").Create("").outcome(), kInvalidKey);
  EXPECT_EQ(lax.Cancel("", lax.List()->payments(0).id()).outcome(), "OK");
  EXPECT_EQ(sql_.Count("payments"), 2);
  EXPECT_EQ(sql_.Count("orders"), 2);
  EXPECT_EQ(sql_.Count("idempotency_keys"), 0);
}

TEST_F(Keys, MalformedKeysAreRefusedAndTheServerLivesOn) {
  const Api api = Start();
  for (const std::string& key :
       Strings{"   ", "\"\"", "a,b", std::string(256, 'k'), std::string(10000, 'k')})
    EXPECT_EQ(api.Create(key).outcome(), kInvalidKey) << key.size();
  EXPECT_EQ(api.With("x-idempotency-key", "other").Create("K").outcome(), kInvalidKey);
  EXPECT_FALSE(api.Create(std::string(1'000'000, 'k')).ok());
  EXPECT_EQ(Api(servers_[0].address()).Create(std::string(255, 'k')).outcome(), "OK");
  EXPECT_EQ(sql_.Count("payments"), 1);
}

TEST_F(Keys, SpacesQuotesAndTheOtherHeaderNameTheSameKey) {
  const Api api = Start();
  EXPECT_EQ(api.With("x-idempotent-replayed", "true").Create("K").outcome(), "OK");
  EXPECT_EQ(api.Create("  K ").outcome(), "REPLAY");
  EXPECT_EQ(api.Create("\"K\"").outcome(), "REPLAY");
  EXPECT_EQ(api.With("x-idempotency-key", "K").Create("").outcome(), "REPLAY");
  EXPECT_EQ(api.With("x-idempotency-key", "K").Create("K").outcome(), "REPLAY");
  EXPECT_EQ(api.With("idempotency-key", "a,b").List().outcome(), "OK");
  EXPECT_EQ(sql_.Count("payments"), 1);
}

TEST_F(Keys, RequestsAreComparedByValue) {
  const Api api = Start();
  std::string forward = "amount: 5 currency: 'jpy' capture_method: CAPTURE_METHOD_AUTOMATIC";
  std::string backward = "amount: 5";
  for (int i = 0; i < 10; ++i) {
    absl::StrAppend(&forward, " metadata {key: 'k", i, "' value: 'v'}");
    absl::StrAppend(&backward, " metadata {key: 'k", 9 - i, "' value: 'v'}");
  }
  EXPECT_EQ(api.Create("K", forward).outcome(), "OK");
  EXPECT_EQ(api.Create("K", backward).outcome(), "REPLAY");
  EXPECT_EQ(api.Create("K", backward + " currency: ' JPY '").outcome(), "REPLAY");
  EXPECT_EQ(sql_.Count("payments"), 1);
}

TEST_F(Keys, ADifferentRequestIsRefusedWithItsFieldsAndTheFirstResource) {
  const Api api = Start();
  const std::string id = api.Create("K")->payment().id();
  const auto reused = api.Create("K", "amount: 1 currency: 'USD' metadata {key: 'a' value: 'b'}");
  EXPECT_EQ(reused.outcome(), kReused);
  EXPECT_EQ(reused.ErrorMetadata("fields"), "amount,currency,metadata");
  EXPECT_EQ(reused.ErrorMetadata("resource_id"), id);
  EXPECT_EQ(sql_.Count("payments"), 1);
}

TEST_F(Keys, ARetryReplaysThoughLimitsDefaultsAndProcessorHaveChanged) {
  const char* request = "amount: 5000 payment_method: 'pm_sandbox_ok'";
  const pb::Payment first = Start().Create("K", request)->payment();
  for (const char* currency : {"USD", ""}) {
    const Api changed =
        Start({"--max-amount=10", "--processor=none", "--default-currency", currency});
    EXPECT_THAT(changed.Create("K", request)->payment(), Equals(first));
    EXPECT_EQ(changed.Create("new", request).outcome(), kInvalidField);
  }
  EXPECT_THAT(Api(servers_.back().address()).Create("new", "amount: 1").BadFields(),
              ElementsAre("currency"));
  EXPECT_EQ(sql_.Count("idempotency_keys"), 1);
}

TEST_F(Keys, ARefusalStoresNothing) {
  const Api api = Start();
  EXPECT_EQ(api.Create("K", "amount: -1").outcome(), kInvalidField);
  EXPECT_EQ(api.Create("K", "amount: 1 currency: 'XYZ'").outcome(), kInvalidField);
  EXPECT_EQ(api.Cancel("K", "pay_none").outcome(), "NOT_FOUND PAYMENT_NOT_FOUND");
  EXPECT_EQ(sql_.Count("idempotency_keys"), 0);
  const auto created = api.Create("K", "amount: 1000");
  EXPECT_EQ(created.outcome(), "OK");
  EXPECT_EQ(api.Cancel("K", created->payment().id()).outcome(), "OK");
}

TEST_F(Keys, TheSweeperDeletesExpiredKeysAndLeavesPayments) {
  const Api api = Start({"--sweep-interval=10ms"});
  ASSERT_TRUE(api.Create("old").ok());
  ExpireKeys();
  ASSERT_TRUE(api.Create("live").ok());
  Await("the sweep", [&] { return sql_.Count("idempotency_keys") == 1; });
  EXPECT_EQ(api.Create("live").outcome(), "REPLAY");
  EXPECT_EQ(sql_.Count("payments"), 2);
}

TEST_F(Keys, ALateRetryIsRefusedUnlessItsKeyStillLives) {
  const Api api = Start();
  EXPECT_EQ(FirstSent(api, absl::Hours(23)).Create("K").outcome(), "OK");
  EXPECT_EQ(FirstSent(api, absl::Hours(25)).Create("K").outcome(), "REPLAY");
  ExpireKeys();
  EXPECT_EQ(FirstSent(api, absl::Hours(25)).Create("K").outcome(), kExpired);
  EXPECT_EQ(FirstSent(api, absl::Hours(24) - absl::Minutes(1)).Create("skewed").outcome(),
            kExpired);
  EXPECT_EQ(FirstSent(api, absl::Hours(25)).Order("K").outcome(), kExpired);
  EXPECT_EQ(FirstSent(api, absl::Hours(-1)).Create("future").outcome(), kInvalidField);
  EXPECT_EQ(api.With("idempotency-first-sent", "yesterday").Create("odd").outcome(), kInvalidField);
  EXPECT_EQ(sql_.Count("payments"), 1);
}

TEST_F(Keys, ALateRetryIsJudgedByAShorterLifetimeThatWasInUse) {
  ASSERT_TRUE(Start({"--key-ttl=1h"}).Create("K").ok());
  ExpireKeys();
  EXPECT_EQ(FirstSent(Start({"--key-ttl=720h"}), absl::Hours(2)).Create("K").outcome(), kExpired);
  EXPECT_EQ(sql_.Count("payments"), 1);
}

TEST_F(Keys, LookupAndVoidReportWhatBecameOfAKey) {
  const Api api = Start();
  EXPECT_EQ(api.Lookup("K")->state(), pb::KEY_STATE_UNUSED);
  const auto created = api.Create("K");
  const auto used = api.Lookup(" \"K\" ", "method: ' createpayment '");
  EXPECT_EQ(used->state(), pb::KEY_STATE_USED);
  EXPECT_EQ(used->resource_id(), created->payment().id());
  EXPECT_THAT(used->key_expire_time(), Equals(created->key_expire_time()));
  EXPECT_EQ(api.As("bob").Lookup("K")->state(), pb::KEY_STATE_UNUSED);
  EXPECT_EQ(api.Lookup("K", "method: 'CreateOrder'")->state(), pb::KEY_STATE_UNUSED);
  EXPECT_EQ(api.Void("K")->resource_id(), created->payment().id());

  for (int i = 0; i < 2; ++i) EXPECT_EQ(api.Void("V")->state(), pb::KEY_STATE_VOIDED);
  EXPECT_EQ(api.Lookup("V")->state(), pb::KEY_STATE_VOIDED);
  EXPECT_EQ(api.Create("V").outcome(), "FAILED_PRECONDITION IDEMPOTENCY_KEY_VOIDED");

  const char* long_ago = "method: 'CreatePayment' first_sent_time {seconds: 1}";
  EXPECT_EQ(api.Lookup("late", long_ago)->state(), pb::KEY_STATE_UNKNOWN);
  EXPECT_EQ(api.Void("late", long_ago)->state(), pb::KEY_STATE_UNKNOWN);
  // A void says nothing of what the key did in an earlier life.
  EXPECT_EQ(api.Lookup("V", long_ago)->state(), pb::KEY_STATE_UNKNOWN);
  EXPECT_EQ(api.Void("V", long_ago)->state(), pb::KEY_STATE_UNKNOWN);
  EXPECT_EQ(FirstSent(api, absl::Hours(25)).Create("V").outcome(), kExpired);
  EXPECT_THAT(api.Lookup("K", "method: 'GetPayment'").BadFields(), ElementsAre("method"));
  EXPECT_EQ(api.Void("a,b").outcome(), kInvalidKey);
  EXPECT_EQ(sql_.Count("idempotency_keys"), 2);
}

}  // namespace
}  // namespace oncepay::test
