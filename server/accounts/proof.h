// Which merchant account each account's payments belong to, and whether their money is real.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "accounts/account.h"

namespace oncepay {

// What a replica's credentials can find out. Each question blocks, and is absent for the sandbox.
struct KeyQuestions {
  // Of their account.
  std::string name;
  std::string processor;
  bool live = false;
  // Empty if they may not read their account, and UNAUTHENTICATED if they are invalid.
  std::function<absl::StatusOr<std::string>()> read_identity;
  std::function<absl::StatusOr<bool>(const std::string& processor_reference)> knows_payment;
};

// FAILED_PRECONDITION, with the cause and the remedy, if the credentials are another account's or
// would mix live money with test money. Any other error means that this cannot be told yet. It
// writes nothing, and works before the migrations.
absl::Status CheckAccount(Pool& pool, const KeyQuestions& key);

struct Proven {
  Account account;
  // There was nothing to judge by, so its first payment may yet show otherwise.
  bool is_presumed = false;
};
// The same check, after which the database remembers what it has shown.
absl::StatusOr<Proven> ProveAccount(Pool& pool, const KeyQuestions& key);

// Stores a new account, if the credentials are valid, fit the database's mode, and are of a
// merchant account that it does not have yet.
absl::Status AddAccount(Pool& pool, Account account, const KeyQuestions& key);

// The processor's ids for them, newest first.
absl::StatusOr<std::vector<std::string>> NewestPayments(Pool& pool, const Account& account,
                                                        int64_t count);

// Makes the credentials' account the one that the database remembers, and returns it.
absl::StatusOr<Account> AdoptAccount(Pool& pool, const KeyQuestions& key);

}  // namespace oncepay
