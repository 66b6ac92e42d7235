#include <future>

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

using Events = ServerTest;

int ThreadsOf(Server& server) {
  const std::filesystem::directory_iterator tasks(
      absl::StrCat("/proc/", server.program().process().pid(), "/task"));
  return static_cast<int>(std::distance(begin(tasks), end(tasks)));
}

TEST_F(Events, AWatcherGetsEveryEventOfTwoReplicasInOrderAndCanResume) {
  const std::vector<Api> replicas = {Start(), Start()};
  auto watch = replicas[0].WatchFrom(0);
  watch->AwaitStart();
  auto writers = std::async(
      [&] { return AtOnce(40, [&](int i) { return replicas[i % 2].Pay("pm_sandbox_ok"); }); });
  std::map<std::string, std::string> histories;
  for (int sequence = 1; sequence <= 80; ++sequence) {
    const pb::Event event = watch->Next().value();
    ASSERT_EQ(event.sequence(), sequence);
    absl::StrAppend(&histories[event.payment().id()], event.type(), ":",
                    NameOf(event.payment().status()), " ");
    if (sequence == 30) watch = replicas[1].WatchFrom(sequence);
  }
  for (const pb::Payment& payment : writers.get())
    EXPECT_EQ(histories[payment.id()], "payment.created:PROCESSING payment.succeeded:SUCCEEDED ");
  EXPECT_EQ(sql_.Count("events"), 80);
}

TEST_F(Events, ASlowCommitIsNumberedAfterAFastOneAndLeavesNoGap) {
  const Api api = Start();
  ASSERT_TRUE(api.Create("first").ok());
  ASSERT_EQ(api.Events()->last_sequence(), 1);
  const auto watch = api.WatchFrom(1);
  Sql slow = Holding(
      "INSERT INTO pending_events SELECT now(), 1, user_id, 'payment.slow', resource "
      "FROM events WHERE user_id = 'alice'");
  const std::string fast = api.Create("fast")->payment().id();
  EXPECT_EQ(watch->Next().value().payment().id(), fast);
  slow.Run("COMMIT");
  const pb::Event last = watch->Next().value();
  EXPECT_EQ(absl::StrCat(last.sequence(), " ", last.type()), "3 payment.slow");
}

TEST_F(Events, AReadOnAnyReplicaIncludesEveryChangeThatWasAnsweredInOrder) {
  const std::vector<Api> replicas = {Start(), Start()};
  AtOnce(4, [&](int user) {
    Strings ids;
    for (int i = 0; i < 60; ++i) {
      ids.push_back(replicas[i % 2].As(Key(user)).Create(Key(i))->payment().id());
      if (i % 3 != 2) continue;
      const pb::ListEventsResponse page =
          *replicas[(i + 1) % 2].As(Key(user)).Events("page_size: 100");
      Strings listed;
      for (const pb::Event& event : page.events()) listed.push_back(event.payment().id());
      EXPECT_EQ(listed, ids);
      EXPECT_EQ(page.last_sequence(), i + 1);
    }
    return 0;
  });
}

TEST_F(Events, ALockedFeedStopsOnlyTheReadingOfThatFeed) {
  const Api api = Start();
  ASSERT_TRUE(api.Create("first").ok());
  ASSERT_TRUE(api.Events().ok());
  Sql holder = Holding("SELECT 1 FROM feed_heads WHERE user_id = 'alice' FOR UPDATE");
  EXPECT_EQ(Summary(api.Pay("pm_sandbox_ok")), "SUCCEEDED 1000");
  auto blocked = std::async([&] { return api.Events(); });
  ASSERT_TRUE(api.As("bob").Create("K").ok());
  EXPECT_THAT(api.As("bob").Events()->events(), SizeIs(1));
  EXPECT_EQ(blocked.get().outcome(), "UNAVAILABLE DATABASE_BUSY");
  holder.Run("COMMIT");
  EXPECT_THAT(api.Events()->events(), SizeIs(3));
}

TEST_F(Events, AnIdIsNeverUsedAgainEvenIfItsSequenceIs) {
  const Api api = Start();
  ASSERT_TRUE(api.Create("lost").ok());
  const std::string lost = api.Events()->events(0).id();
  EXPECT_THAT(lost, ::testing::MatchesRegex("evt_[0-9a-f]{32}"));
  EXPECT_EQ(api.WatchFrom(0)->Next().value().id(), lost);
  sql_.Run("DELETE FROM events; DELETE FROM feed_heads");
  api.Pay("pm_sandbox_ok");
  const auto page = *api.Events();
  EXPECT_EQ(page.events(0).sequence(), 1);
  EXPECT_THAT((std::set{lost, page.events(0).id(), page.events(1).id()}), SizeIs(3));
}

TEST_F(Events, ARefundsEventHasItsPaymentAsThatThenWas) {
  const Api api = Start();
  const std::string id = api.Pay("pm_sandbox_ok").id();
  api.AwaitRefund(api.Refund("K", id, 300)->refund().id());
  const auto page = *api.Events();
  EXPECT_FALSE(page.events(1).has_related_payment());
  EXPECT_EQ(page.events(2).related_payment().pending_refund_amount(), 300);
  EXPECT_THAT(page.events(3).related_payment(), Equals(*api.Get(id)));
}

TEST_F(Events, ACursorOutsideTheFeedIsOutOfRange) {
  const Api api = Start();
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(api.Create(Key(i)).ok());
  EXPECT_THAT(api.Events("after_sequence: 1 page_size: 1")->events(), SizeIs(1));
  EXPECT_EQ(api.Events("after_sequence: 4").outcome(), "OUT_OF_RANGE CURSOR_AHEAD_OF_FEED");
  EXPECT_EQ(api.WatchFrom(4)->End().outcome(), "OUT_OF_RANGE CURSOR_AHEAD_OF_FEED");
  EXPECT_EQ(api.WatchFrom(-1)->End().outcome(), kInvalidField);
  sql_.Run("DELETE FROM events WHERE sequence = 1");
  EXPECT_EQ(api.Events().outcome(), "OUT_OF_RANGE CURSOR_TOO_OLD");
  EXPECT_EQ(api.Events().ErrorMetadata("first_sequence"), "2");
  EXPECT_EQ(api.Events("after_sequence: 3")->first_sequence(), 2);
  EXPECT_THAT(api.Events("after_sequence: 1")->events(), SizeIs(2));
}

TEST_F(Events, AThousandIdleWatchersCostNeitherAThreadNorAConnectionEach) {
  const Api api = Start({"--database-connections=4"});
  const int threads = ThreadsOf(servers_[0]);
  std::vector<std::unique_ptr<Watch>> watches;
  for (int i = 0; i < 1000; ++i) watches.emplace_back(api.WatchFrom(0))->AwaitStart();
  EXPECT_LT(ThreadsOf(servers_[0]), threads + 50);
  ASSERT_TRUE(api.Create("K").ok());
  for (const auto& watch : watches) EXPECT_EQ(watch->Next().value().sequence(), 1);
}

TEST_F(Events, AWatcherThatDoesNotReadIsNotBufferedFor) {
  const Api api = Start();
  std::string large = "amount: 1";
  for (int i = 0; i < 50; ++i)
    absl::StrAppend(&large, " metadata {key: '", i, "' value: '", std::string(500, 'v'), "'}");
  ASSERT_TRUE(api.Create("K", large).ok());
  ASSERT_TRUE(api.Events().ok());
  // 100 MB of events.
  sql_.Run(
      "INSERT INTO events SELECT now(), n, user_id, type, resource FROM events, generate_series(2, "
      "4000) n; UPDATE feed_heads SET last_sequence = 4000");
  std::vector<std::unique_ptr<Watch>> stalled;
  for (int i = 0; i < 10; ++i)
    stalled.emplace_back(Api(servers_[0].address()).WatchFrom(0))->AwaitStart();
  const int64_t before = servers_[0].PeakMemoryBytes();
  const auto reader = api.WatchFrom(0);
  for (int sequence = 1; sequence <= 4000; ++sequence)
    ASSERT_EQ(reader->Next().value().sequence(), sequence);
  if (kMemoryIsMeasurable) {
    EXPECT_LT(servers_[0].PeakMemoryBytes() - before, 50 << 20);
  }
}

}  // namespace
}  // namespace oncepay::test
