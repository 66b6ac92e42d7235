#include "idempotency/write_queue.h"

#include <gmock/gmock.h>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/limits.h"

namespace oncepay::test {
namespace {

struct Idle final : Mutation {
  using Mutation::Mutation;
  void Conclude(absl::StatusOr<Committed> /*outcome*/) override {}
};

class WriteQueues : public ::testing::Test {
 protected:
  // Each name is a user's initial and a key.
  bool Push(const std::vector<std::string>& names) {
    Mutations mutations;
    for (const std::string& name : names)
      mutations.push_back(std::make_unique<Idle>(
          Caller{name.substr(0, 1), absl::InfiniteFuture(), now_ + absl::Hours(1)}, Key{name}));
    return queue_.Push(lane_, mutations);
  }
  static std::string Names(const Mutations& mutations) {
    return absl::StrJoin(mutations, " ",
                         [](std::string* out, const auto& one) { *out += one->key->hash; });
  }
  WriteQueue::Batch TakeAndRelease() {
    WriteQueue::Batch batch = queue_.TryTake(now_).value();
    queue_.Release(batch);
    return batch;
  }

  const absl::Time now_ = absl::Now();
  WriteQueue queue_;
  const size_t lane_ = queue_.AddLane(/*most_batches=*/2);
};

TEST_F(WriteQueues, DuplicatesWaitBehindTheFirstAndShareItsSuccess) {
  Push({"a1", "a1", "a2", "a1"});
  const auto batch = TakeAndRelease();
  EXPECT_EQ(Names(batch.mutations), "a1 a2");
  EXPECT_FALSE(queue_.TryTake(now_));
  EXPECT_EQ(Names(queue_.Finish(batch, *batch.mutations[0], /*shared=*/true)), "a1 a1");
  EXPECT_FALSE(queue_.TryTake(now_));
}

TEST_F(WriteQueues, AfterARefusalTheNextDuplicateHasItsOwnTurn) {
  Push({"a1", "a1", "a1"});
  const auto batch = TakeAndRelease();
  EXPECT_EQ(Names(queue_.Finish(batch, *batch.mutations[0], /*shared=*/false)), "");
  EXPECT_EQ(Names(TakeAndRelease().mutations), "a1");
}

TEST_F(WriteQueues, ABlockedBatchIsSplitByUserAndDoesNotHoldUpItsLane) {
  Push({"a1", "b1", "a2"});
  queue_.SetAside(TakeAndRelease());
  Push({"c1"});
  for (const char* expected : {"c1", "a1 a2", "b1"})
    EXPECT_EQ(Names(TakeAndRelease().mutations), expected);
}

TEST_F(WriteQueues, AUserWhoHasMetALockSharesNoBatchWithOthers) {
  Push({"a1"});
  queue_.SetAside(TakeAndRelease());
  Push({"b1", "a2", "c1", "a3"});
  for (const char* expected : {"b1 c1", "a2 a3", "a1"})
    EXPECT_EQ(Names(TakeAndRelease().mutations), expected);
}

TEST_F(WriteQueues, UsersWhoAreSetAsideTakeTurns) {
  Push({"a1", "a2", "a3"});
  queue_.SetAside(TakeAndRelease());
  Push({"b1"});
  queue_.SetAside(TakeAndRelease());
  for (const char* expected : {"a1", "b1", "a2"})
    EXPECT_EQ(Names(TakeAndRelease().mutations), expected);
}

TEST_F(WriteQueues, AUsersPartsAreJoinedAgainAsTheyCommitUntilOneMeetsALock) {
  const auto commit = [&] {
    const WriteQueue::Batch batch = TakeAndRelease();
    for (const auto& mutation : batch.mutations) queue_.Finish(batch, *mutation, /*shared=*/true);
    return Names(batch.mutations);
  };
  Push({"a1", "a2", "a3", "a4", "a5", "a6", "a7", "a8"});
  queue_.SetAside(TakeAndRelease());
  EXPECT_EQ(commit(), "a1");
  EXPECT_EQ(commit(), "a2 a3");
  WriteQueue::Batch blocked = TakeAndRelease();
  EXPECT_EQ(Names(blocked.mutations), "a4 a5 a6 a7");
  queue_.SetAside(std::move(blocked));
  EXPECT_EQ(commit(), "a4");

  Push({"b1", "b2"});
  queue_.SetAside(TakeAndRelease());
  for (const char* expected : {"b1", "b2", "a5 a6", "a7 a8"}) EXPECT_EQ(commit(), expected);
}

TEST_F(WriteQueues, BatchesOverlapButAreSpacedAndBounded) {
  Push({"a1"});
  const auto first = queue_.TryTake(now_).value();
  Push({"a2"});
  EXPECT_FALSE(queue_.TryTake(now_));
  EXPECT_TRUE(queue_.TryTake(now_ + WriteQueue::kLeastSpacing));
  Push({"a3"});
  EXPECT_FALSE(queue_.TryTake(now_ + absl::Seconds(1)));
  queue_.Release(first);
  EXPECT_TRUE(queue_.TryTake(now_ + absl::Seconds(1)));
}

TEST_F(WriteQueues, TakeNoMoreThanTheirBound) {
  EXPECT_TRUE(Push(std::vector<std::string>(limits::kQueuedWrites, "a1")));
  EXPECT_FALSE(Push({"b1"}));
}

}  // namespace
}  // namespace oncepay::test
