// The operator's keys from which endpoints' secrets derive. The database holds only their ids.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "postgres/pool.h"

namespace oncepay {

// FAILED_PRECONDITION if there are keys, and the one that the database remembers is not among them.
// It writes nothing, and works before the migrations.
absl::Status CheckSigningKeys(Pool& pool, const std::vector<std::string>& keys);

// Makes the first of `keys` the one that the database remembers. Returns how many endpoints have
// secrets from other keys.
absl::StatusOr<int64_t> AdoptSigningKey(Pool& pool, const std::vector<std::string>& keys,
                                        bool is_inherited);

// Those that one replica has.
class SigningKeys {
 public:
  // Checks them. A database that remembers none remembers the first.
  static absl::StatusOr<SigningKeys> Register(Pool& pool, const std::vector<std::string>& keys);

  // Of the key for new secrets.
  const std::string& first_id() const { return first_id_; }
  std::vector<std::string> ids() const;

  // The bytes that sign an endpoint's deliveries. Nothing if this replica lacks that key.
  std::optional<std::string> SecretOf(const std::string& key_id, std::string_view user,
                                      std::string_view endpoint, int version) const;

 private:
  std::string first_id_;
  std::map<std::string, std::string> keys_by_id_;
};

}  // namespace oncepay
