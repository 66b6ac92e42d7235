// Concurrent callers over two server processes.

#include <future>
#include <set>

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

constexpr int kRounds = 10;

class Races : public ServerTest {
 protected:
  void StartTwo(const Strings& flags = {}) { replicas_ = {Start(flags), Start(flags)}; }
  const Api& Replica(int caller) const { return replicas_.at(caller % 2); }
  std::vector<Api> replicas_;
};

std::set<std::string> PaymentIds(const std::vector<Got<pb::CreatePaymentResponse>>& answers) {
  std::set<std::string> ids;
  for (const auto& answer : answers) {
    if (answer.ok()) ids.insert(answer->payment().id());
  }
  return ids;
}

TEST_F(Races, SixtyFourCallersWithOneKeyMakeOnePayment) {
  StartTwo();
  for (int round = 0; round < kRounds; ++round) {
    const auto answers = AtOnce(64, [&](int i) { return Replica(i).Create(Key(round)); });
    EXPECT_EQ(TallyOf(answers), (Tally{{"OK", 1}, {"REPLAY", 63}}));
    EXPECT_THAT(PaymentIds(answers), SizeIs(1));
  }
  EXPECT_EQ(sql_.Count("payments"), kRounds);
  EXPECT_EQ(sql_.Count(kAllEvents), kRounds);
}

TEST_F(Races, OfTwoAmountsOnOneKeyOnlyOneIsAccepted) {
  StartTwo();
  for (int round = 0; round < kRounds; ++round) {
    const auto answers = AtOnce(16, [&](int i) {
      return Replica(i).Create(Key(round), i < 8 ? "amount: 1000" : "amount: 2000");
    });
    EXPECT_EQ(TallyOf(answers), (Tally{{"OK", 1}, {"REPLAY", 7}, {kReused, 8}}));
    for (const auto& answer : answers)
      EXPECT_EQ(answer.ErrorMetadata("fields"), answer.ok() ? "" : "amount");
  }
  EXPECT_EQ(sql_.Count("payments"), kRounds);
}

TEST_F(Races, AnExpiredKeyIsTakenOverOnce) {
  StartTwo({"--sweep-interval=1h"});
  const std::string old_id = Replica(0).Create("K")->payment().id();
  for (int round = 0; round < kRounds; ++round) {
    ExpireKeys();
    const auto answers = AtOnce(8, [&](int i) { return Replica(i).Create("K", "amount: 2000"); });
    EXPECT_EQ(TallyOf(answers), (Tally{{"OK", 1}, {"REPLAY", 7}}));
    EXPECT_THAT(PaymentIds(answers), ElementsAre(Not(old_id)));
  }
  EXPECT_EQ(Replica(0).Get(old_id)->amount(), 999);
  EXPECT_EQ(sql_.Count("payments"), 1 + kRounds);
}

TEST_F(Races, AReferenceHasOnePaymentEvenAfterItsKeyExpires) {
  StartTwo();
  const char* taken = "ALREADY_EXISTS REFERENCE_ALREADY_USED";
  for (int round = 0; round < kRounds; ++round) {
    const std::string request = absl::StrCat("amount: 1 reference: 'order-", round, "'");
    const auto send = [&](int i) { return Replica(i).Create(Key((round * 8) + i), request); };
    const auto answers = AtOnce(8, send);
    ASSERT_EQ(TallyOf(answers), (Tally{{"OK", 1}, {taken, 7}}));
    ExpireKeys();
    for (const auto& late : AtOnce(8, send))
      EXPECT_EQ(late.ErrorMetadata("resource_id"), *PaymentIds(answers).begin());
  }
  EXPECT_EQ(sql_.Count("payments"), kRounds);
}

// The lock time-out hides a deadlock from callers, so this watches what rules one out.
TEST_F(Races, KeysAreTakenInOneOrderWhateverOrderTheyCameIn) {
  if (sql_.HasRealCitus()) GTEST_SKIP() << "needs a trigger";
  StartTwo();
  sql_.Run(R"(CREATE TABLE taken (turn serial, user_id text, key_hash bytea);
              CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
                INSERT INTO taken (user_id, key_hash) VALUES (NEW.user_id, NEW.key_hash);
                RETURN NEW; END$$;
              CREATE TRIGGER note BEFORE INSERT ON idempotency_keys FOR EACH ROW
              EXECUTE FUNCTION note())");
  for (const int replica : {0, 1}) {
    std::string items;
    for (int i = 0; i < 40; ++i) items += Item(Key(replica == 0 ? i : 39 - i), "amount: 1");
    sql_.Run("TRUNCATE taken");
    ASSERT_TRUE(Replica(replica).Batch(items).ok());
    EXPECT_EQ(sql_.Value("SELECT count(*) || ' ' || (array_agg(key_hash ORDER BY turn) = "
                         "array_agg(key_hash ORDER BY key_hash)) FROM taken"),
              "40 true");
  }
  EXPECT_EQ(sql_.Count("payments"), 40);
}

TEST_F(Races, ABusySweeperNeverDeletesARenewedKey) {
  StartTwo({"--key-ttl=1s", "--sweep-interval=1ms"});
  const auto histories = AtOnce(8, [&](int caller) {
    std::vector<Got<pb::CreatePaymentResponse>> firsts;
    for (int i = 0; firsts.size() < 4; ++i) {
      const auto answer = Replica(i).Create(Key(caller));
      if (answer.outcome() != "REPLAY") firsts.push_back(answer);
    }
    return firsts;
  });
  for (const auto& firsts : histories) {
    for (size_t i = 1; i < firsts.size(); ++i) {
      // A call that began just before the expiry may find its key swept just after it.
      EXPECT_GE(ToTime(firsts[i]->payment().create_time()) + absl::Milliseconds(500),
                ToTime(firsts[i - 1]->key_expire_time()));
    }
  }
  EXPECT_EQ(sql_.Count("payments"), 32);
}

TEST_F(Races, ARowThatTheDatabaseRefusesDoesNotFailTheRestOfItsBatch) {
  StartTwo();
  sql_.Run("ALTER TABLE payments ADD CHECK (amount <> 13)");
  // The items of one request always enter one batch.
  std::string items;
  for (int i = 1; i <= 32; ++i) items += Item(Key(i), absl::StrCat("amount: ", i));
  const auto answer = *Replica(0).Batch(items);
  for (int i = 1; i <= 32; ++i)
    EXPECT_EQ(EndingOf(answer.results(i - 1).error()).outcome(),
              i == 13 ? "INTERNAL INTERNAL" : "OK");
  EXPECT_GT(servers_[0].Metric("oncepay_batch_size_sum"), 32);
  EXPECT_EQ(sql_.Count("payments"), 31);
  // On Citus the refusal is a worker's, which the fixture would take for a fault.
  if (sql_.HasCitus()) servers_.clear();
}

TEST_F(Races, ALockedKeyDelaysOnlyItsOwnCallerAndOnlyForABoundedTime) {
  StartTwo();
  ASSERT_TRUE(Replica(0).Create("K").ok());
  Sql holder = Holding("SELECT 1 FROM idempotency_keys WHERE user_id = 'alice' FOR UPDATE");
  const auto answers = AtOnce(32, [&](int i) { return Replica(0).Create(i == 0 ? "K" : Key(i)); });
  EXPECT_EQ(TallyOf(answers), (Tally{{"OK", 31}, {"UNAVAILABLE DATABASE_BUSY", 1}}));

  auto waiting = std::async([&] { return Replica(0).Create("K"); });
  AwaitQueued(servers_[0], 1);
  holder.Run("COMMIT");
  EXPECT_EQ(waiting.get().outcome(), "REPLAY");
  EXPECT_EQ(sql_.Count("payments"), 32);
}

TEST_F(Races, ARetryAfterADeadlineMakesNoSecondPayment) {
  StartTwo();
  for (int i = 0; i < 100; ++i) {
    Replica(i).Within(absl::Microseconds(40 * i)).Create(Key(i));
    EXPECT_TRUE(Replica(i + 1).Create(Key(i)).ok());
  }
  EXPECT_EQ(sql_.Count("payments"), 100);
}

TEST_F(Races, ACallPastItsDeadlineNeverReachesTheDatabase) {
  StartTwo();
  ASSERT_TRUE(Replica(0).Create("first").ok());
  Sql holder = Holding("LOCK payments IN SHARE MODE");
  EXPECT_THAT(Replica(0).Within(absl::Milliseconds(300)).Create("late").outcome(),
              StartsWith("DEADLINE_EXCEEDED"));
  Await("the call to be dropped", [&] {
    return servers_[0].Metric(
               R"(oncepay_calls_total{code="DEADLINE_EXCEEDED",method="CreatePayment"})") == 1;
  });
  holder.Run("COMMIT");
  EXPECT_EQ(Replica(0).Create("late").outcome(), "OK");
}

TEST_F(Races, VoidKeyEitherSeesThePaymentOrPreventsIt) {
  StartTwo();
  int used = 0;
  for (int round = 0; round < 50; ++round) {
    auto create = std::async([&] { return Replica(0).Create(Key(round)); });
    const pb::KeyState state = Replica(round).Void(Key(round))->state();
    EXPECT_EQ(create.get().outcome(),
              state == pb::KEY_STATE_USED ? "OK" : "FAILED_PRECONDITION IDEMPOTENCY_KEY_VOIDED");
    used += state == pb::KEY_STATE_USED ? 1 : 0;
  }
  EXPECT_EQ(sql_.Count("payments"), used);
}

TEST_F(Races, OfTwoRefundsThatTogetherExceedTheCaptureOneIsAccepted) {
  StartTwo();
  for (int round = 0; round < kRounds; ++round) {
    const std::string id = Replica(0).Pay("pm_sandbox_ok").id();
    const auto answers =
        AtOnce(4, [&](int i) { return Replica(i).Refund(Key((round * 4) + i), id, 600); });
    EXPECT_EQ(TallyOf(answers),
              (Tally{{"OK", 1}, {"FAILED_PRECONDITION AMOUNT_EXCEEDS_AVAILABLE", 3}}));
  }
  EXPECT_EQ(sql_.Count("refunds"), kRounds);
}

TEST_F(Races, OfACaptureAndACancelOneIsAccepted) {
  StartTwo();
  for (int round = 0; round < kRounds; ++round) {
    const std::string id = Replica(0).Authorize("pm_sandbox_ok").id();
    const auto endings = AtOnce(2, [&](int i) {
      return i == 0 ? Ending(Replica(i).Capture(Key(round), id))
                    : Ending(Replica(i).Cancel(Key(round), id));
    });
    EXPECT_EQ(TallyOf(endings), (Tally{{"OK", 1}, {kWrongStatus, 1}}));
    EXPECT_EQ(Summary(*Replica(1).Wait(id)), endings[0].ok() ? "SUCCEEDED 1000" : "CANCELED 0");
  }
  EXPECT_EQ(sql_.Count(kAllEvents), 4 * kRounds);
}

}  // namespace
}  // namespace oncepay::test
