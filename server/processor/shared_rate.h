#pragma once

#include <string>

#include "base/periodic.h"
#include "postgres/pool.h"
#include "processor/throttle.h"

namespace oncepay {

// A Throttle that hears four times a second of the other replicas that use this processor.
class SharedRate {
 public:
  SharedRate(Pool& pool, std::string processor, RateLimits limits);

  Throttle& throttle() { return throttle_; }

 private:
  absl::Status Exchange(Session& session);

  const std::string id_;
  const std::string processor_;
  Throttle throttle_;
  Periodic thread_;
};

}  // namespace oncepay
