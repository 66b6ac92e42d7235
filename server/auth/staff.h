#pragma once

// The people whom an operator has named.

#include "auth/identity_cache.h"

namespace oncepay {

struct Person {
  // In lower case.
  std::string address;
  std::vector<std::string> users;
  std::vector<std::string> scopes;
  absl::Time create_time;
};

// It replaces what an earlier one has given them.
absl::Status AddStaff(Pool& pool, const Person& person);
absl::Status RemoveStaff(Pool& pool, const std::string& address);
absl::StatusOr<std::vector<Person>> ListStaff(Pool& pool);
// An IdentityCache::Find. It chooses no user.
absl::Status FindStaff(Session& session, const std::vector<std::string>& addresses,
                       IdentityCache::Identities& found);

}  // namespace oncepay
