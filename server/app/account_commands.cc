// `accounts` and `webhooks`: what the database remembers of the keys that replicas share.

#include <iostream>

#include "accounts/customers.h"
#include "app/account_keeper.h"
#include "app/commands.h"
#include "app/listing.h"
#include "webhooks/signing_keys.h"

namespace oncepay {
namespace {

struct {
  std::string customer;
  std::string user;
  bool is_inherited = false;
} account_flags;

absl::Status PrintAccounts(Pool& pool, bool json) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Account> accounts, ListAccounts(pool));
  Listing listing({"name", "processor", "mode", "identity"});
  for (const Account& account : accounts) {
    const char* mode = !account.live ? "unknown" : *account.live ? "live" : "test";
    listing.Add({account.name, account.processor, mode, account.identity});
  }
  listing.Print(json);
  return absl::OkStatus();
}

absl::Status Adopt(const Settings& settings, Pool& pool) {
  ABSL_RETURN_IF_ERROR(Check({.processor = ProcessorKind::kStripe, .stripe = settings.stripe}));
  HttpClient http;
  const AccountClient stripe({std::string(kStripeName), StripeAdapter()}, http);
  ABSL_ASSIGN_OR_RETURN(
      const Account account,
      AdoptAccount(pool, stripe.Questions(settings.stripe, settings.processor_timeout)));
  std::cerr << "This database's account is now "
            << (account.identity.empty() ? "this key's" : account.identity)
            << ". Replicas with another account's key stop. Payments made at another account "
               "cannot be captured or refunded through this one.\n";
  return absl::OkStatus();
}

absl::Status Give(Pool& pool) {
  if (account_flags.customer.empty() || account_flags.user.empty())
    return absl::InvalidArgumentError("neither the customer nor --user may be blank");
  ABSL_RETURN_IF_ERROR(pool.Insist([](Session& session) {
    return GiveCustomer(session, account_flags.customer, account_flags.user);
  }));
  std::cerr << "Only that user can charge this customer now.\n";
  return absl::OkStatus();
}

absl::Status AdoptKey(const Settings& settings, Pool& pool) {
  const std::vector<std::string>& keys = settings.webhooks.signing_keys;
  if (keys.empty()) return absl::InvalidArgumentError("give the new --webhook-signing-key");
  ABSL_RETURN_IF_ERROR(Check({.webhooks = {keys}}));
  ABSL_ASSIGN_OR_RETURN(const int64_t others,
                        AdoptSigningKey(pool, keys, account_flags.is_inherited));
  std::cerr
      << "A replica now needs this key to start. Endpoints whose secret derives from another: "
      << others << ".\n";
  if (others > 0)
    std::cerr << "Only a replica that has that key too delivers to them, until they are rotated.\n";
  return absl::OkStatus();
}

}  // namespace

void AddAccountCommands(CommandList& list, const Settings& settings) {
  CLI::App& accounts = list.Group("accounts", "Manage the accounts at processors");
  list.AddListing(accounts, "list", "List those that the database remembers", PrintAccounts);
  list.flags.AddProcessorFlags(
      list.Add(accounts, "adopt", "Make this key's account the database's, in place of another",
               [&settings](Pool& pool) { return Adopt(settings, pool); }));
  CLI::App& give = list.Add(accounts, "give-customer", "Make a customer one user's", Give);
  give.add_option("customer", account_flags.customer, "The processor's id for it")
      ->required()
      ->transform(Trim);
  give.add_option("--user", account_flags.user, "Its new owner")->required()->transform(Trim);

  CLI::App& adopt_key = list.Add(list.Group("webhooks", "Manage the webhook signing key"),
                                 "adopt-key", "Make this key the one that replicas must have",
                                 [&settings](Pool& pool) { return AdoptKey(settings, pool); });
  list.flags.AddSigningKeyFlags(adopt_key);
  adopt_key.add_flag("--inherited", account_flags.is_inherited,
                     "It is also the key of the endpoints that have no signing_key_id");
}

}  // namespace oncepay
