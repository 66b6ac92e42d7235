#include "base/pushback.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/random/random.h"

namespace oncepay {

absl::Duration Pushback::Next(absl::Time now) {
  constexpr absl::Duration kHalfLife = absl::Seconds(5);
  thread_local absl::InsecureBitGen random;
  const absl::Duration quiet = absl::AbsDuration(now - std::exchange(last_, now));
  recent_refusals_ = std::min((recent_refusals_ * std::exp2(-FDivDuration(quiet, kHalfLife))) + 1,
                              FDivDuration(kMost / 2, kLeast));
  return absl::Trunc(kLeast * recent_refusals_ * absl::Uniform(random, 1.0, 2.0),
                     absl::Milliseconds(1));
}

}  // namespace oncepay
