#pragma once

#include "base/periodic.h"
#include "postgres/pool.h"

namespace oncepay {

// Deletes expired keys in small batches. It only frees space: an expired key is new either way.
class Sweeper {
 public:
  Sweeper(Pool& pool, absl::Duration interval);

 private:
  absl::Status SweepOnce();

  Pool& pool_;
  Periodic thread_;
};

}  // namespace oncepay
