#pragma once

#include <algorithm>

#include "absl/random/random.h"
#include "absl/time/time.h"

namespace oncepay {

// Up to 250 ms after the first attempt, and doubling.
inline absl::Duration Backoff(int64_t attempt, absl::Duration most) {
  thread_local absl::InsecureBitGen random;
  return std::min(absl::Milliseconds(125) * (1 << std::min<int64_t>(attempt, 20)), most) *
         absl::Uniform(random, 0.5, 1.0);
}

}  // namespace oncepay
