#pragma once

#include "absl/status/status.h"
#include "base/split.h"

namespace oncepay {

// Calls `run(items)` on all, and after an error on ever smaller parts, so that one locked or faulty
// row does not hold up the others. `done(part, status)` gets each item once. They must be in the
// order of `user_of`.
template <typename Item, typename UserOf, typename Run, typename Done>
void TryOrIsolate(std::span<Item> items, const UserOf& user_of, const Run& run, const Done& done) {
  if (items.empty()) return;
  const absl::Status status = run(items);
  // Each wait for a lock takes 50 ms, and one user's many rows are mostly locked together.
  const bool is_all_locked = absl::IsAborted(status) && items.size() > 16 &&
                             user_of(items.front()) == user_of(items.back());
  if (status.ok() || absl::IsUnavailable(status) || items.size() == 1 || is_all_locked)
    return done(items, status);
  for (const std::span<Item> part : SplitByUser(items, user_of))
    TryOrIsolate(part, user_of, run, done);
}

}  // namespace oncepay
