#pragma once

#include <optional>
#include <string>
#include <vector>

#include "postgres/pool.h"

namespace oncepay {

// A row of `accounts`.
struct Account {
  // By a command, and not by the flags of `serve`.
  bool is_added() const { return sealed_credentials.has_value(); }
  // All that a key is judged by.
  auto proof() const {
    return std::tie(id, live, identity, known_payment, adopted_at, needs_identity);
  }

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

  // As in AccountTerms.
  std::vector<std::string> users;
  std::vector<std::string> currencies;
  int64_t priority = 0;
  bool is_disabled = false;
  std::optional<int64_t> rate;
  std::optional<std::string> sealed_credentials;
  int64_t revision = 0;
};

Account ReadAccount(const Row& row);
// Oldest first.
absl::StatusOr<std::vector<Account>> ListAccounts(Pool& pool);
// NOT_FOUND, for operators, if there is none.
absl::StatusOr<Account> FindAccount(Pool& pool, const std::string& name);

// What {{accounts/add}} and {{accounts/update}} write.
Params SettingsOf(const Account& account);

}  // namespace oncepay
