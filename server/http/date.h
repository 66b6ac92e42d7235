#pragma once

#include <string>

#include "absl/time/clock.h"

namespace oncepay {

// Now, for a Date header.
inline std::string HttpDate() {
  return absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", absl::Now(), absl::UTCTimeZone());
}

}  // namespace oncepay
