#pragma once

// What operators' commands do to accounts. Replicas take each change up within a second or two.

#include "accounts/directory.h"

namespace oncepay {

// `directory` has been refreshed, and has the secrets keys. Errors are for operators.
class AccountEditor {
 public:
  AccountEditor(Pool& pool, AccountDirectory& directory) : pool_(pool), directory_(directory) {}

  absl::Status Add(Account account, const ProcessorCredentials& credentials);
  // New credentials must be of the same merchant account. `action` is for the audit log.
  absl::Status Update(Account account, std::string_view action,
                      const std::optional<ProcessorCredentials>& credentials = std::nullopt);
  // Asks the processor whether they are valid and that account's. Returns what it has shown.
  absl::StatusOr<Account> Check(const Account& account, const ProcessorCredentials& credentials);
  // Under the first key. Returns how many there were.
  absl::StatusOr<int64_t> Reseal();

 private:
  absl::Status Store(const Account& account, std::string_view action);

  Pool& pool_;
  AccountDirectory& directory_;
};

}  // namespace oncepay
