#pragma once

#include "absl/time/time.h"

namespace oncepay {

// How long a refused caller should stay away. gRPC's clients use this instead of their own backoff,
// so it must do what that would: grow, and differ from caller to caller.
class Pushback {
 public:
  static constexpr absl::Duration kLeast = absl::Milliseconds(250);
  static constexpr absl::Duration kMost = absl::Seconds(4);

  // Counts a refusal.
  absl::Duration Next(absl::Time now);

 private:
  double recent_refusals_ = 0;
  absl::Time last_ = absl::UnixEpoch();
};

}  // namespace oncepay
