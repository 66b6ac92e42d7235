// Far more than the server can serve: it refuses, stays small, and recovers.

#include <future>

#include "absl/strings/str_join.h"
#include "integration/fixture.h"
#include "support/load.h"

namespace oncepay::test {
namespace {

class Overload : public ServerTest {
 protected:
  Overload() {
    for (int user = 0; user < 50; ++user) load_.users.push_back({{"x-user-id", Key(user)}});
  }

  // Returns the refusals. The calls come from several connections, as they would in life.
  Tally Flood(int connections) {
    const auto results = AtOnce(connections, [&](int i) {
      Load own = load_;
      own.first_number = int64_t{i} << 32;
      return Generate(own);
    });
    Tally errors;
    int64_t created = 0;
    for (const LoadResult& result : results) {
      created += result.created;
      for (const auto& [outcome, count] : result.errors) errors[outcome] += count;
    }
    std::cout << "Created " << created << ", refused " << ::testing::PrintToString(errors)
              << ", peak " << servers_[0].PeakMemoryBytes() / 1'000'000 << " MB\n";
    if (kMemoryIsMeasurable) {
      EXPECT_LT(servers_[0].PeakMemoryBytes(), 256'000'000);
    }
    EXPECT_GE(sql_.Count("payments"), created);
    return errors;
  }

  void ExpectRecovery() {
    Await("recovery", [&] { return api_.Create("after").ok(); });
  }

  const Api api_ = Start();
  Load load_{.address = servers_[0].address(), .duration = absl::Seconds(4)};
};

int Exhausted(Tally refusals) {
  return refusals["RESOURCE_EXHAUSTED"] + refusals["RESOURCE_EXHAUSTED OVERLOADED"];
}

TEST_F(Overload, AUserGetsExactlyItsShareOfCalls) {
  load_.users.resize(1);
  load_.payments = load_.in_flight = 1025;
  Sql holder = Holding("LOCK payments IN SHARE MODE");
  auto refusals = std::async([&] { return Flood(1); });
  Await("a refusal", [&] {
    return servers_[0].Metric(
               R"(oncepay_calls_total{code="RESOURCE_EXHAUSTED",method="CreatePayment"})") > 0;
  });
  holder.Run("COMMIT");
  EXPECT_EQ(refusals.get(), (Tally{{"RESOURCE_EXHAUSTED TOO_MANY_CALLS", 1}}));
  EXPECT_EQ(sql_.Count("payments"), 1024);
}

TEST_F(Overload, AllTheWaitsThatItAdmitsFitBesideAllTheCalls) {
  std::vector<std::unique_ptr<Watch>> watches;
  for (int i = 0; i < 2048; ++i)
    watches.emplace_back(api_.As(i % 2 == 0 ? "a" : "b").WatchFrom(0))->AwaitStart();
  // Those two do not shut out a user who asks for little.
  for (int i = 0; i < 16; ++i) watches.emplace_back(api_.WatchFrom(0))->AwaitStart();
  EXPECT_EQ(api_.WatchFrom(0)->End().outcome(), "RESOURCE_EXHAUSTED OVERLOADED");
  EXPECT_EQ(Summary(api_.As("c").Pay("pm_sandbox_ok", "amount: 1000 currency: 'JPY'")),
            "SUCCEEDED 1000");
  load_.in_flight = 2048;
  EXPECT_THAT(Flood(1), IsEmpty());
}

TEST_F(Overload, TwentyTimesTheCallsThatItAdmits) {
  load_.in_flight = 10240;
  Sql holder = Holding("LOCK payments IN SHARE MODE");
  EXPECT_GT(Exhausted(Flood(4)), 0);
  holder.Run("COMMIT");
  ExpectRecovery();
}

TEST_F(Overload, FullBatches) {
  load_.batch = 1000;
  load_.in_flight = 50;
  EXPECT_GT(Flood(4)["RESOURCE_EXHAUSTED OVERLOADED"], 0);
  ExpectRecovery();
}

TEST_F(Overload, TheLargestValidRequests) {
  for (int i = 0; i < 50; ++i)
    (*load_.request.mutable_metadata())[Key(i)] = absl::StrJoin(Strings(500, "😀"), "");
  load_.in_flight = 500;
  EXPECT_GT(Exhausted(Flood(4)), 0);
  ExpectRecovery();
}

TEST_F(Overload, AReadsUnknownFieldsCountTowardItsUsersShare) {
  pb::ListPaymentsRequest request;
  pb::ListPaymentsRequest::GetReflection()->MutableUnknownFields(&request)->AddLengthDelimited(
      999, std::string(4'000'000, 'x'));
  Sql holder = Holding("LOCK payments");
  auto first = std::async([&] { return api_.List(request).outcome(); });
  Await("the first", [&] {
    return sql_.Count(
               "pg_locks WHERE relation = 'payments'::regclass AND NOT granted AND pid IN (SELECT "
               "pid FROM pg_stat_activity WHERE query LIKE '%enum_range%')") > 0;
  });
  EXPECT_EQ(api_.List(request).outcome(), "RESOURCE_EXHAUSTED TOO_MANY_CALLS");
  holder.Run("COMMIT");
  EXPECT_EQ(first.get(), "OK");
}

TEST_F(Overload, MessagesAtTheSizeLimit) {
  load_.request.set_description(std::string((4 << 20) - 100, 'x'));
  load_.in_flight = 50;
  EXPECT_GT(Exhausted(Flood(4)), 0);
  ExpectRecovery();
}

}  // namespace
}  // namespace oncepay::test
