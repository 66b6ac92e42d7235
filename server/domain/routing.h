#pragma once

// Which account takes a payment.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "domain/resources.h"

namespace oncepay {

struct AccountTerms {
  bool IsFor(std::string_view user) const;
  bool Takes(std::string_view currency) const;

  std::string name;
  std::string processor;
  // Empty: all.
  std::vector<std::string> users;
  std::vector<std::string> currencies;
  int64_t priority = 0;
  bool is_disabled = false;
  bool is_live = false;
  // Flags describe it, and this replica lacks them.
  bool is_elsewhere = false;
  // As in Adapter::Abilities.
  bool prepares_charges = false;
  bool authorizes_first = false;
  bool can_read = false;
  bool saves_only_on_page = false;
  std::function<bool()> is_down = [] { return false; };
};

// By user and customer: the accounts at which the one has paid with the other.
using CustomerHomes = std::map<std::pair<std::string, std::string>, std::vector<std::string>>;

// By user and id, those that have not been deleted.
using SavedMethods = std::map<std::pair<std::string, std::string>, pb::SavedMethod>;

// All accounts, as one replica knows them at one time.
class Routing {
 public:
  // Oldest first. A replica with an account in its flags leaves those of other flags aside.
  Routing(std::vector<AccountTerms> accounts, absl::Duration failover_after,
          bool has_flags = false);
  Routing(const Routing&) = delete;

  absl::Duration failover_after() const { return failover_after_; }
  const std::vector<AccountTerms>& all() const { return accounts_; }
  // Null if there is none.
  const AccountTerms* Find(std::string_view name) const;
  // Their own, and then the shared ones. Each in the order in which they are chosen.
  std::vector<const AccountTerms*> UsableBy(std::string_view user) const;
  bool HasChoice(std::string_view user) const { return OwnOf(user).size() + shared_.size() > 1; }
  bool HasRealProcessor(std::string_view user) const;

  // For a new customer: all that fit, in order, and the first of them or null.
  std::vector<const AccountTerms*> Fitting(std::string_view user, std::string_view currency) const;
  const AccountTerms* Usual(std::string_view user, std::string_view currency) const;
  // ACCOUNT_NOT_FOUND unless it is theirs.
  absl::StatusOr<const AccountTerms*> Named(std::string_view user, std::string_view name) const;
  // The one that is named, or else one of `homes`, or else the usual one.
  absl::StatusOr<const AccountTerms*> Choose(std::string_view user, std::string_view currency,
                                             std::string_view name,
                                             const std::vector<std::string>& homes) const;

 private:
  using Some = std::vector<const AccountTerms*>;
  const Some& OwnOf(std::string_view user) const;

  std::vector<AccountTerms> accounts_;
  const absl::Duration failover_after_;
  absl::flat_hash_map<std::string_view, const AccountTerms*> by_name_;
  absl::flat_hash_map<std::string_view, Some> by_user_;
  Some shared_;
  bool shares_real_processor_ = false;
};

// PROCESSOR_NOT_CONFIGURED for an account that only other replicas serve.
absl::Status CheckServed(const AccountTerms* account);

}  // namespace oncepay
