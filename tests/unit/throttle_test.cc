#include "adapters/throttle.h"

#include <gmock/gmock.h>

namespace oncepay::test {
namespace {

constexpr absl::Time kStart = absl::FromUnixSeconds(1'000'000);

// How many turns a caller who always asks gets in ten seconds, going round these endpoints.
int TurnsTaken(Throttle& throttle, const std::vector<std::string>& endpoints) {
  int taken = 0;
  for (absl::Time now = kStart; now < kStart + absl::Seconds(10);) {
    const auto next =
        throttle.TakeTurn(Throttle::Rank::kBulk, endpoints[taken % endpoints.size()], now);
    taken += next ? 0 : 1;
    now = next.value_or(now);
  }
  return taken;
}

TEST(Throttle, KeepsToTheRateInAllAndAtEachEndpoint) {
  Throttle one({100, 25});
  EXPECT_NEAR(TurnsTaken(one, {"a"}), 250, 1);
  Throttle many({100, 25});
  EXPECT_NEAR(TurnsTaken(many, {"a", "b", "c", "d", "e"}), 1000, 2);
}

TEST(Throttle, ReplicasShareTheRateAndHaveNoRoomUntilTheyKnowEachOther) {
  Throttle throttle({100, 100});
  EXPECT_EQ(throttle.Room(kStart), 0);
  throttle.SetOthers({{}, {}, {}});
  EXPECT_GT(throttle.Room(kStart), 0);
  EXPECT_NEAR(TurnsTaken(throttle, {"a"}), 250, 1);
  throttle.SetOthers({{40, kStart}});
  EXPECT_EQ(throttle.Rate(kStart), 20);
}

TEST(Throttle, ARefusalSlowsItOnceAndItRecoversInHalfAMinute) {
  Throttle throttle({100, 100});
  TurnsTaken(throttle, {"a"});
  const absl::Time now = kStart + absl::Seconds(10);
  for (int i = 0; i < 20; ++i) throttle.NoteRefusal(now);
  EXPECT_NEAR(throttle.Rate(now), 90, 2);
  EXPECT_EQ(throttle.Rate(now + absl::Seconds(30)), 100);

  Throttle quiet({100, 100});
  quiet.NoteRefusal(now);
  EXPECT_NEAR(quiet.Rate(now), 22.5, 0.01);
}

}  // namespace
}  // namespace oncepay::test
