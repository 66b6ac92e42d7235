#pragma once

#include <memory>
#include <string>
#include <vector>

#include "auth/authenticator.h"
#include "postgres/pool.h"

namespace oncepay {

// Takes `authorization: Bearer SECRET`. A new key works at once; a revoked one stops within 3 s.
std::unique_ptr<Authenticator> NewApiKeyAuthenticator(Pool& pool);

struct ApiKey {
  std::string id;
  std::string user;
  std::string label;
  // From kScopeNames. Empty: all of a user's.
  std::vector<std::string> scopes;
  absl::Time create_time;
  // To within a minute.
  std::optional<absl::Time> last_use_time;
  bool revoked = false;
};

// Takes the user, the label and the scopes. Returns the secret, of which only a hash is stored.
absl::StatusOr<std::string> CreateApiKey(Pool& pool, const ApiKey& key);
// All of them if `user` is empty.
absl::StatusOr<std::vector<ApiKey>> ListApiKeys(Pool& pool, std::string_view user);
// Revokes the key with that id or secret, and every key of `user`. Returns their ids and users.
absl::StatusOr<std::vector<ApiKey>> RevokeApiKeys(Pool& pool, std::string_view id_or_secret,
                                                  std::string_view user);

}  // namespace oncepay
