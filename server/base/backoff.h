#pragma once

#include <algorithm>

#include "absl/random/random.h"
#include "absl/time/time.h"

namespace oncepay {

// The pause after that many failures: up to `first`, doubling to `most`, with jitter.
inline absl::Duration Backoff(int64_t failures, absl::Duration most,
                              absl::Duration first = absl::Milliseconds(250)) {
  thread_local absl::InsecureBitGen random;
  return std::min(first / 2 * (1 << std::min<int64_t>(failures, 20)), most) *
         absl::Uniform(random, 0.5, 1.0);
}

}  // namespace oncepay
