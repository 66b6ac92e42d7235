#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/periodic.h"
#include "postgres/pool.h"

namespace oncepay {

// Reports whether the database takes writes: at once, then within 3 s of each change.
class Probe {
 public:
  Probe(std::string url, std::function<void(bool up)> on_change);

 private:
  void Check();

  Pool pool_;  // Its own, so that a busy server does not look like an absent database.
  const std::function<void(bool)> on_change_;
  std::optional<bool> up_;
  Periodic thread_;
};

// Logs a warning for each setting under which a confirmed payment could be lost.
absl::Status WarnOfUnsafeSettings(Pool& pool);

}  // namespace oncepay
