#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/periodic.h"
#include "postgres/pool.h"

namespace oncepay {

// FAILED_PRECONDITION if this version of PostgreSQL can lose an answered commit in a failover.
absl::Status CheckPostgresVersion(Session& session);

// Finds out once a second, in at most 3 s, whether calls on `serving` could commit, and if not,
// why. It also shuts that pool while this release is too old for the schema, or PostgreSQL for its
// standby, and warns of each setting under which a confirmed payment could be lost.
class Probe {
 public:
  Probe(Pool& serving, bool needs_api_keys, std::function<void(const absl::Status&)> report);

 private:
  void Run();
  absl::Status Check(Session& session);
  absl::Status CheckDisk(Session& session);

  Pool& serving_;
  Pool pool_;  // Its own, so that a busy server does not look like an absent database.
  const bool needs_api_keys_;
  const std::string replica_id_;
  const std::function<void(const absl::Status&)> report_;
  std::optional<absl::Status> last_;
  std::set<std::string> unsafe_settings_;
  bool disk_was_full_ = false;
  Periodic thread_;
};

}  // namespace oncepay
