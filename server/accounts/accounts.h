// Which merchant account the database's payments belong to, and whether their money is real.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "postgres/pool.h"

namespace oncepay {

// A row of `accounts`.
struct Account {
  std::string name;
  std::string processor;
  // Absent until a key has shown which it is.
  std::optional<bool> live;
  std::string id;
  // The processor's ids for the account, and for one of its payments. Empty until they are known.
  std::string identity;
  std::string known_payment;
  absl::Time adopted_at = absl::InfinitePast();
  bool needs_identity = false;

  bool operator==(const Account&) const = default;
};

// What a replica's credentials can find out. Each question blocks, and is absent for the sandbox.
struct KeyQuestions {
  // Their account is named after it.
  std::string processor;
  bool live = false;
  // Empty if they may not read their account, and UNAUTHENTICATED if they are invalid.
  std::function<absl::StatusOr<std::string>()> read_identity;
  std::function<absl::StatusOr<bool>(const std::string& processor_reference)> knows_payment;
};

absl::StatusOr<std::vector<Account>> ListAccounts(Pool& pool);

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

// The processor's ids for them, newest first.
absl::StatusOr<std::vector<std::string>> NewestPayments(Pool& pool, const Account& account,
                                                        int64_t count);

// Makes the credentials' account the one that the database remembers, and returns it.
absl::StatusOr<Account> AdoptAccount(Pool& pool, const KeyQuestions& key);

}  // namespace oncepay
