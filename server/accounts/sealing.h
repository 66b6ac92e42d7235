#pragma once

#include "accounts/account.h"
#include "adapters/adapter.h"

namespace oncepay {

// Credentials as the database holds them: encrypted under a secrets key, and bound to their
// account's name. The first key seals, and any opens.
class SecretsKeys {
 public:
  explicit SecretsKeys(const std::vector<std::string>& given);

  bool empty() const { return keys_.empty(); }
  // With no key, only a sandbox's can be stored.
  absl::StatusOr<std::string> Seal(const std::string& name,
                                   const ProcessorCredentials& credentials) const;
  // FAILED_PRECONDITION, naming the account and the flag, if none of the keys fits.
  absl::StatusOr<ProcessorCredentials> Open(const Account& account) const;

 private:
  std::vector<std::string> keys_;
};

}  // namespace oncepay
