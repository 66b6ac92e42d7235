#pragma once

#include "absl/container/flat_hash_map.h"
#include "auth/authenticator.h"
#include "base/periodic.h"
#include "postgres/pool.h"

namespace oncepay {

// Remembers what the database says of credentials. A new one works at once, and one that has been
// taken away stops within 3 s. Thread-safe.
class IdentityCache {
 public:
  using Identities = absl::flat_hash_map<std::string, Identity>;
  // Adds those of the names that are valid.
  using Find =
      std::function<absl::Status(Session&, const std::vector<std::string>& names, Identities&)>;

  // `refusal` is the answer for any other name.
  IdentityCache(Pool& pool, Find find, absl::Status refusal);

  // Does not block.
  void LookUp(const std::string& name, Reply<Identity> reply);

 private:
  struct Known {
    Identity identity;
    absl::Time checked;
    bool is_wanted = false;
  };

  void CheckWanted();

  Pool& pool_;
  const Find find_;
  const absl::Status refusal_;
  absl::Mutex mutex_;
  // Only valid names are ever known, and admission bounds the calls that wait.
  absl::flat_hash_map<std::string, Known> known_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, std::vector<Reply<Identity>>> wanted_ ABSL_GUARDED_BY(mutex_);
  size_t unproven_calls_ ABSL_GUARDED_BY(mutex_) = 0;
  Periodic thread_;
};

}  // namespace oncepay
