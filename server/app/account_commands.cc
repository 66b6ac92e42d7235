#include <iostream>

#include "accounts/customers.h"
#include "accounts/editor.h"
#include "app/commands.h"
#include "app/listing.h"
#include "app/processors.h"
#include "audit/audit.h"

namespace oncepay {
namespace {

struct {
  std::string name;
  std::string customer;
  std::string user;
  std::vector<std::string> users;
  std::vector<std::string> currencies;
  std::optional<int32_t> priority;
  bool is_shared = false;
  bool takes_any_currency = false;
} account_flags;

std::string Lowered(const std::string& text) { return absl::AsciiStrToLower(Trim(text)); }
std::string Raised(const std::string& text) { return absl::AsciiStrToUpper(Trim(text)); }

absl::Status PrintAccounts(Pool& pool, bool json) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Account> accounts, ListAccounts(pool));
  Listing listing({"name", "processor", "mode", "identity", "state", "priority", "users",
                   "currencies", "credentials"});
  for (const Account& account : accounts) {
    const char* mode = !account.live ? "unknown" : *account.live ? "live" : "test";
    listing.Add({account.name, account.processor, mode, account.identity,
                 account.is_disabled ? "disabled" : "enabled", account.priority, account.users,
                 account.currencies, account.is_added() ? "stored" : "flags"});
  }
  listing.Print(json);
  return absl::OkStatus();
}

void ApplyFlags(const Settings& settings, Account& account) {
  const auto set = [](std::vector<std::string> given, bool clears, std::vector<std::string>& list) {
    std::ranges::sort(given);
    given.erase(std::ranges::unique(given).begin(), given.end());
    if (clears || !given.empty()) list = std::move(given);
  };
  set(account_flags.users, account_flags.is_shared, account.users);
  set(account_flags.currencies, account_flags.takes_any_currency, account.currencies);
  if (account_flags.priority) account.priority = *account_flags.priority;
  if (settings.processor_rate) account.rate = *settings.processor_rate;
}

absl::Status AddByFlags(const Settings& settings, Pool& pool) {
  Account account{account_flags.name, NameOf(settings.processor)};
  if (account.processor.empty())
    return absl::InvalidArgumentError("give --processor stripe, adyen or sandbox");
  ApplyFlags(settings, account);
  ABSL_ASSIGN_OR_RETURN(const auto accounts, OpenDirectory(settings, pool));
  ABSL_RETURN_IF_ERROR(
      AccountEditor(pool, *accounts).Add(account, CredentialsIn(settings, account.processor)));
  std::cerr << "The account " << account.name << " has been added.";
  if (FlagsOf(settings, account.processor) != nullptr)
    std::cerr << " Its webhooks go to /processors/" << account.processor << "/" << account.name
              << "/events.";
  std::cerr << '\n';
  return absl::OkStatus();
}

// The stored ones, but for those that `command` was given.
ProcessorCredentials WithFlags(ProcessorCredentials stored, const ProcessorCredentials& given,
                               const CLI::App& command) {
  if (command.count("--stripe-url") + command.count("--adyen-url") > 0) stored.url = given.url;
  if (!given.webhook_secrets.empty()) stored.webhook_secrets = given.webhook_secrets;
  for (const auto part : {&ProcessorCredentials::api_key, &ProcessorCredentials::merchant_account,
                          &ProcessorCredentials::report_key}) {
    if (!(given.*part).empty()) stored.*part = given.*part;
  }
  return stored;
}

absl::Status UpdateByFlags(const Settings& settings, Pool& pool, const CLI::App& command) {
  ABSL_ASSIGN_OR_RETURN(Account account, FindAccount(pool, account_flags.name));
  ABSL_ASSIGN_OR_RETURN(const auto accounts, OpenDirectory(settings, pool));
  if (settings.processor != ProcessorKind::kNone && NameOf(settings.processor) != account.processor)
    return absl::InvalidArgumentError("an account cannot move to another processor");
  std::optional<ProcessorCredentials> credentials;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group() != kCredentialFlags || option->count() == 0) continue;
    if (!account.is_added())
      return absl::InvalidArgumentError("that account's credentials are in the flags of `serve`");
    if (!option->get_single_name().starts_with(account.processor))
      return absl::InvalidArgumentError(
          absl::StrCat(option->get_name(), " is not for an account at ", account.processor));
    ABSL_ASSIGN_OR_RETURN(const ProcessorCredentials stored, accounts->keys().Open(account));
    credentials = WithFlags(stored, CredentialsIn(settings, account.processor), command);
  }
  const auto terms = [&] {
    return std::tuple(account.users, account.currencies, account.priority, account.rate);
  };
  const auto before = terms();
  ApplyFlags(settings, account);
  ABSL_RETURN_IF_ERROR(
      AccountEditor(pool, *accounts).Update(account, "account.update", credentials));
  std::cerr << (credentials || terms() != before ? "The account has been updated.\n"
                                                 : "Nothing has changed.\n");
  return absl::OkStatus();
}

absl::Status SetDisabled(const Settings& settings, Pool& pool, bool is_disabled) {
  ABSL_ASSIGN_OR_RETURN(Account account, FindAccount(pool, account_flags.name));
  ABSL_ASSIGN_OR_RETURN(const auto accounts, OpenDirectory(settings, pool));
  account.is_disabled = is_disabled;
  ABSL_RETURN_IF_ERROR(AccountEditor(pool, *accounts)
                           .Update(account, is_disabled ? "account.disable" : "account.enable"));
  std::cerr << (is_disabled ? "It takes no new payment, and still refunds and reconciles.\n"
                            : "It takes payments.\n");
  return absl::OkStatus();
}

absl::Status CheckByFlags(const Settings& settings, Pool& pool) {
  ABSL_ASSIGN_OR_RETURN(const Account account, FindAccount(pool, account_flags.name));
  ABSL_ASSIGN_OR_RETURN(const auto accounts, OpenDirectory(settings, pool));
  ABSL_ASSIGN_OR_RETURN(const ProcessorCredentials credentials,
                        account.is_added() ? accounts->keys().Open(account)
                                           : CredentialsIn(settings, account.processor));
  ABSL_ASSIGN_OR_RETURN(const Account shown,
                        AccountEditor(pool, *accounts).Check(account, credentials));
  std::cout << account.name << " ok" << (shown.identity.empty() ? "" : " ") << shown.identity
            << '\n';
  return absl::OkStatus();
}

absl::Status Reseal(const Settings& settings, Pool& pool) {
  ABSL_ASSIGN_OR_RETURN(const auto accounts, OpenDirectory(settings, pool));
  ABSL_ASSIGN_OR_RETURN(const int64_t count, AccountEditor(pool, *accounts).Reseal());
  std::cerr << "Accounts now sealed under the first key: " << count << ".\n";
  return absl::OkStatus();
}

absl::Status Adopt(Settings settings, Pool& pool) {
  if (settings.processor != ProcessorKind::kAdyen) settings.processor = ProcessorKind::kStripe;
  ABSL_ASSIGN_OR_RETURN(const auto accounts, OpenDirectory(settings, pool, /*with_flags=*/true));
  const AccountClient& client = *accounts->of_flags();
  ABSL_ASSIGN_OR_RETURN(
      const Account account,
      AdoptAccount(pool, client.Questions(client.credentials(), settings.processor_timeout)));
  std::cerr << "This database's account is now "
            << (account.identity.empty() ? "this key's" : account.identity)
            << ". Replicas with another account's key stop. Payments made at another account "
               "cannot be captured or refunded through this one.\n";
  return absl::OkStatus();
}

absl::Status Give(Pool& pool) {
  if (account_flags.customer.empty() || account_flags.user.empty())
    return absl::InvalidArgumentError("neither the customer nor --user may be blank");
  ABSL_RETURN_IF_ERROR(pool.Transact([](Session& session) -> absl::Status {
    ABSL_RETURN_IF_ERROR(
        GiveCustomer(session, account_flags.customer, account_flags.user, account_flags.name));
    // Without the customer, whose id a redaction may erase.
    return Audit(session, {{CommandActor(), "account.give_customer", account_flags.name,
                            account_flags.user}});
  }));
  std::cerr << "Only that user can charge this customer now.\n";
  return absl::OkStatus();
}

bool IsCredential(const CLI::Option* option) { return option->get_group() == kCredentialFlags; }

void TakeCredentialsFromTheLine(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (IsCredential(option)) option->configurable(false);
  }
}

void AddTermFlags(CLI::App& command) {
  command
      .add_option("--user", account_flags.users,
                  "Only for this user. May repeat; without it, for all")
      ->allow_extra_args(false)
      ->transform(Trim);
  command
      .add_option("--currency", account_flags.currencies,
                  "Only for this currency. May repeat; without it, for all")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->transform(Raised);
  command.add_option("--priority", account_flags.priority, "The lowest goes first. 0 by default")
      ->transform(Decimal);
  command.get_option("--processor-rate")->configurable(false);
}

}  // namespace

void AddAccountCommands(CommandList& list, const Settings& settings) {
  CLI::App& accounts = list.Group("accounts", "Manage the accounts at processors");
  const auto add = [&](const char* name, const char* help, auto run) -> CLI::App& {
    CLI::App& command = list.Add(accounts, name, help,
                                 [run, &settings](Pool& pool) { return run(settings, pool); });
    list.flags.AddSecretsKeyFlags(command);
    return command;
  };
  const auto add_named = [&](const char* name, const char* help, auto run) -> CLI::App& {
    CLI::App& command = add(name, help, run);
    command.add_option("name", account_flags.name, "The account's name")
        ->required()
        ->transform(Lowered);
    return command;
  };
  list.flags.AddSecretsKeyFlags(
      list.AddListing(accounts, "list", "List them, oldest first", PrintAccounts));

  CLI::App& added = add_named("add", "Add one beside live traffic", AddByFlags);
  CLI::App& update =
      add_named("update", "Change what the flags give, and keep the rest",
                [&accounts](const Settings& given, Pool& pool) {
                  return UpdateByFlags(given, pool, *accounts.get_subcommand("update"));
                });
  for (CLI::App* command : {&added, &update}) {
    list.flags.AddProcessorFlags(*command);
    AddTermFlags(*command);
  }
  update.add_flag("--shared", account_flags.is_shared, "Let all users use it")->excludes("--user");
  update.add_flag("--any-currency", account_flags.takes_any_currency, "Let it take all")
      ->excludes("--currency");
  // Variables and a config file that are shared with `serve` describe another account.
  update.get_option("--processor")->configurable(false);
  TakeCredentialsFromTheLine(update);
  added.parse_complete_callback([&added] {
    if (std::ranges::any_of(added.parse_order(), IsCredential)) TakeCredentialsFromTheLine(added);
  });

  add_named("disable", "Take no new payment there",
            [](const Settings& given, Pool& pool) { return SetDisabled(given, pool, true); });
  add_named("enable", "Take payments there again",
            [](const Settings& given, Pool& pool) { return SetDisabled(given, pool, false); });
  list.flags.AddProcessorFlags(
      add_named("check", "Ask its processor whether its credentials are good", CheckByFlags));
  add("reseal", "Seal all credentials anew, under the first --secrets-key", Reseal);
  list.flags.AddProcessorFlags(add(
      "adopt", "Make this key's account the one that flags describe, in place of another", Adopt));

  CLI::App& give = list.Add(accounts, "give-customer", "Make a customer one user's", Give);
  give.add_option("customer", account_flags.customer, "The processor's id for it")
      ->required()
      ->transform(Trim);
  give.add_option("--user", account_flags.user, "Its new owner")->required()->transform(Trim);
  give.add_option("--account", account_flags.name, "Only at this account")->transform(Lowered);
}

}  // namespace oncepay
