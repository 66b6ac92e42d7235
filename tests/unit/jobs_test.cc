#include <gmock/gmock.h>

#include "base/backoff.h"
#include "jobs/isolate.h"

namespace oncepay::test {
namespace {

// Each letter is an item, and its user is that letter in lower case. A capital meets `error`.
// Returns the items with a dash for each that has failed, and how many tries it took.
std::pair<std::string, int> Isolated(std::string items, const absl::Status& error) {
  int tries = 0;
  TryOrIsolate(
      std::span(items), [](char item) { return absl::ascii_tolower(item); },
      [&](std::span<char> some) {
        ++tries;
        return std::ranges::any_of(some, absl::ascii_isupper) ? error : absl::OkStatus();
      },
      [](std::span<char> some, const absl::Status& status) {
        if (!status.ok()) std::ranges::fill(some, '-');
      });
  return {items, tries};
}

TEST(Isolation, OneBadRowFailsAlone) {
  EXPECT_EQ(Isolated("aabbcc", absl::InternalError("")), std::pair(std::string("aabbcc"), 1));
  EXPECT_EQ(Isolated("aaAbbCc", absl::AbortedError("")).first, "aa-bb-c");
  EXPECT_EQ(Isolated(std::string(40, 'a') + "A", absl::InternalError("")).first,
            std::string(40, 'a') + "-");
}

TEST(Isolation, NeitherAnOutageNorOneUsersManyLocksTakeManyTries) {
  EXPECT_EQ(Isolated("aAb", absl::UnavailableError("")), std::pair(std::string("---"), 1));
  const auto [items, tries] = Isolated("a" + std::string(500, 'B') + "c", absl::AbortedError(""));
  EXPECT_EQ(items, "a" + std::string(500, '-') + "c");
  EXPECT_EQ(tries, 4);
}

TEST(Backoff, DoublesWithJitterUpToItsBound) {
  for (const auto& [failures, milliseconds] :
       {std::pair(1, 250), {2, 500}, {3, 1000}, {4, 1500}, {1000, 1500}}) {
    const absl::Duration most = absl::Milliseconds(milliseconds);
    std::set<absl::Duration> pauses;
    for (int i = 0; i < 100; ++i) pauses.insert(Backoff(failures, absl::Milliseconds(1500)));
    EXPECT_GT(pauses.size(), 50);
    EXPECT_GE(*pauses.begin(), most / 2);
    EXPECT_LE(*pauses.rbegin(), most);
  }
}

}  // namespace
}  // namespace oncepay::test
