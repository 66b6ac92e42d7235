#pragma once

#include <functional>

#include "base/periodic.h"
#include "postgres/pool.h"

namespace oncepay {

// Fails the charges whose time is over and that were never sent. That needs no processor, so every
// replica does it for every account, in an outage too.
class ChargeExpirer {
 public:
  // `on_commit` is called after some have been failed.
  ChargeExpirer(Pool& pool, std::function<void()> on_commit);

 private:
  absl::Status Expire(Session& session);

  const std::function<void()> on_commit_;
  Periodic thread_;
};

}  // namespace oncepay
