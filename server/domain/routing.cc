#include "domain/routing.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"

namespace oncepay {
namespace {

bool IsReal(const AccountTerms* account) { return account->processor != "sandbox"; }

template <typename... Parts>
absl::Status Unfit(std::string_view reason, const Parts&... parts) {
  return CallerError(absl::StatusCode::kFailedPrecondition, reason, absl::StrCat(parts...));
}

}  // namespace

bool AccountTerms::IsFor(std::string_view user) const {
  return users.empty() || std::ranges::count(users, user) > 0;
}

bool AccountTerms::Takes(std::string_view currency) const {
  return !is_disabled && (currencies.empty() || std::ranges::count(currencies, currency) > 0);
}

Routing::Routing(std::vector<AccountTerms> accounts, absl::Duration failover_after, bool has_flags)
    : accounts_(std::move(accounts)), failover_after_(failover_after) {
  std::ranges::stable_sort(accounts_, {}, &AccountTerms::priority);
  for (const AccountTerms& account : accounts_) {
    by_name_[account.name] = &account;
    for (const std::string& user : account.users) by_user_[user].push_back(&account);
    if (!account.users.empty()) continue;
    shares_real_processor_ = shares_real_processor_ || IsReal(&account);
    if (!has_flags || !account.is_elsewhere) shared_.push_back(&account);
  }
}

const AccountTerms* Routing::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

const Routing::Some& Routing::OwnOf(std::string_view user) const {
  static const Some none;
  const auto found = by_user_.find(user);
  return found == by_user_.end() ? none : found->second;
}

Routing::Some Routing::UsableBy(std::string_view user) const {
  Some usable = OwnOf(user);
  usable.insert(usable.end(), shared_.begin(), shared_.end());
  return usable;
}

bool Routing::HasRealProcessor(std::string_view user) const {
  return shares_real_processor_ || std::ranges::any_of(OwnOf(user), IsReal);
}

Routing::Some Routing::Fitting(std::string_view user, std::string_view currency) const {
  Some fitting = OwnOf(user).empty() ? shared_ : OwnOf(user);
  std::erase_if(fitting, [&](const AccountTerms* one) { return !one->Takes(currency); });
  return fitting;
}

const AccountTerms* Routing::Usual(std::string_view user, std::string_view currency) const {
  for (const AccountTerms* account : OwnOf(user).empty() ? shared_ : OwnOf(user)) {
    if (account->Takes(currency)) return account;
  }
  return nullptr;
}

absl::StatusOr<const AccountTerms*> Routing::Named(std::string_view user,
                                                   std::string_view name) const {
  const AccountTerms* account = Find(name);
  if (account == nullptr || !account->IsFor(user)) return NotFound("account");
  return account;
}

absl::StatusOr<const AccountTerms*> Routing::Choose(std::string_view user,
                                                    std::string_view currency,
                                                    std::string_view name,
                                                    const std::vector<std::string>& homes) const {
  const AccountTerms* account = nullptr;
  if (!name.empty()) {
    ABSL_ASSIGN_OR_RETURN(account, Named(user, name));
  } else if (accounts_.empty()) {
    return Unfit("PROCESSOR_NOT_CONFIGURED",
                 "This server has no processor. Leave out payment_method, or start it with "
                 "--processor.");
  }
  // No other account knows the customer's tokens.
  const auto rank = [&](const AccountTerms* one) { return std::pair(!one->Takes(currency), one); };
  for (const std::string& home : homes) {
    const AccountTerms* known = Named(user, home).value_or(nullptr);
    if (name.empty() && known != nullptr && (account == nullptr || rank(known) < rank(account)))
      account = known;
  }
  if (account == nullptr) account = Usual(user, currency);
  if (account == nullptr)
    return Unfit("NO_ACCOUNT", "None of your accounts takes ", currency, " now.");
  if (!account->Takes(currency)) {
    return Unfit("NO_ACCOUNT", "The account ", account->name,
                 name.empty() ? ", at which this customer has paid before," : "",
                 account->is_disabled ? " is disabled" : absl::StrCat(" takes no ", currency), ".");
  }
  ABSL_RETURN_IF_ERROR(CheckServed(account));
  return account;
}

absl::Status CheckServed(const AccountTerms* account) {
  // One that is not known here has only just been added.
  if (account == nullptr || !account->is_elsewhere) return absl::OkStatus();
  return Unfit("PROCESSOR_NOT_CONFIGURED", "This payment belongs to the processor ", account->name,
               ". Send the call to a replica that has it.");
}

}  // namespace oncepay
