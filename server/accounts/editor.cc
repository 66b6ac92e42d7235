#include "accounts/editor.h"

#include "accounts/accounts_sql.h"
#include "audit/audit.h"
#include "base/errors.h"
#include "oncepay/currency.h"

namespace oncepay {
namespace {

constexpr size_t kMostAccounts = 10'000;
constexpr size_t kMostUsers = 1000;
constexpr size_t kLongestName = 64;

absl::Status CheckSettings(const Account& account) {
  const std::string& name = account.name;
  return RefuseFirst(
      {{name.empty() || name.size() > kLongestName || !absl::ascii_isalnum(name.front()) ||
            name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos,
        "an account's name is up to 64 letters, digits, - and _, and starts with a letter or a "
        "digit"},
       {account.users.size() > kMostUsers, "an account can name 1,000 users at most"},
       {std::ranges::any_of(account.users,
                            [](const std::string& user) {
                              return user.empty() || !TextProblem(user, limits::kName).empty();
                            }),
        "a --user must be a user's id, and not blank"},
       {!std::ranges::all_of(
            account.currencies,
            [](const std::string& code) { return DecimalsOfAny(code).has_value(); }),
        "a --currency must be an ISO 4217 code, such as EUR"},
       {!account.is_added() && (!account.users.empty() || account.rate),
        "the flags of `serve` describe that account, so all users share it, and those flags set "
        "its rate"}});
}

absl::Status Explained(const absl::Status& status) {
  if (absl::IsUnauthenticated(status))
    return absl::FailedPreconditionError(
        absl::StrCat("the processor refuses these credentials: ", status.message()));
  if (!absl::IsUnavailable(status)) return status;
  return absl::UnavailableError(
      absl::StrCat("the credentials could not be checked: ", status.message()));
}

}  // namespace

absl::Status AccountEditor::Add(Account account, const ProcessorCredentials& credentials) {
  const AccountDirectory::Options& options = directory_.options();
  ABSL_RETURN_IF_ERROR(options.adapter_of(account.processor)->Check(credentials));
  ABSL_ASSIGN_OR_RETURN(account.sealed_credentials,
                        directory_.keys().Seal(account.name, credentials));
  ABSL_RETURN_IF_ERROR(CheckSettings(account));
  ABSL_RETURN_IF_ERROR(RefuseFirst(
      {{account.name != account.processor && options.adapter_of(account.name) != nullptr,
        "that name is another processor's"},
       {directory_.routing()->all().size() >= kMostAccounts,
        "a database holds 10,000 accounts at most"}}));
  // Replicas would otherwise need two keys, and have one.
  if (!directory_.keys().empty()) {
    ABSL_RETURN_IF_ERROR(directory_.trouble());
  }
  const AccountDirectory::Client client =
      directory_.NewClient(account.name, account.processor, credentials);
  // A key that may not read its account cannot show that it is another's.
  for (const AccountDirectory::Client& other : directory_.clients()) {
    const ProcessorCredentials known = other->credentials();
    if (other->name() != account.name && !known.api_key.empty() &&
        known.api_key == credentials.api_key &&
        known.merchant_account == credentials.merchant_account)
      return absl::FailedPreconditionError(
          absl::StrCat("this key's merchant account is already the account ", other->name(),
                       ", and can be added only once"));
  }
  return Explained(AddAccount(pool_, account, client->Questions(credentials, options.timeout)));
}

absl::StatusOr<Account> AccountEditor::Check(const Account& account,
                                             const ProcessorCredentials& credentials) {
  const AccountDirectory::Client client =
      directory_.NewClient(account.name, account.processor, credentials);
  ABSL_RETURN_IF_ERROR(client->adapter().Check(credentials));
  const KeyQuestions key = client->Questions(credentials, directory_.options().timeout);
  if (account.live.value_or(key.live) != key.live) {
    return absl::FailedPreconditionError(absl::StrCat("the account ", account.name, " is a ",
                                                      key.live ? "test" : "live",
                                                      " one, and these credentials are not"));
  }
  const absl::StatusOr<Proven> proven = ProveAccount(pool_, key);
  if (!proven.ok()) return Explained(proven.status());
  return proven->account;
}

absl::Status AccountEditor::Update(Account account, std::string_view action,
                                   const std::optional<ProcessorCredentials>& credentials) {
  ABSL_RETURN_IF_ERROR(CheckSettings(account));

  if (credentials) {
    ABSL_RETURN_IF_ERROR(Check(account, *credentials).status());
    ABSL_ASSIGN_OR_RETURN(account.sealed_credentials,
                          directory_.keys().Seal(account.name, *credentials));
  }
  return Store(account, action);
}

absl::StatusOr<int64_t> AccountEditor::Reseal() {
  if (directory_.keys().empty())
    return absl::InvalidArgumentError("give the new --secrets-key, and then the old one");
  ABSL_RETURN_IF_ERROR(directory_.trouble());
  ABSL_ASSIGN_OR_RETURN(std::vector<Account> accounts, ListAccounts(pool_));
  std::erase_if(accounts, std::not_fn(&Account::is_added));
  for (Account& account : accounts) {
    ABSL_ASSIGN_OR_RETURN(const ProcessorCredentials credentials, directory_.keys().Open(account));
    ABSL_ASSIGN_OR_RETURN(account.sealed_credentials,
                          directory_.keys().Seal(account.name, credentials));
    ABSL_RETURN_IF_ERROR(Store(account, "account.reseal"));
  }
  return std::ssize(accounts);
}

absl::Status AccountEditor::Store(const Account& account, std::string_view action) {
  absl::Status status = absl::AbortedError(
      absl::StrCat("another command has changed ", account.name, " meanwhile; try again"));
  ABSL_RETURN_IF_ERROR(RunAudited(pool_, accounts_sql::kUpdate,
                                  SettingsOf(account).Set("revision", account.revision),
                                  [&](const Row&) {
                                    status = absl::OkStatus();
                                    return AuditEntry{CommandActor(), action, account.name};
                                  }));
  return status;
}

}  // namespace oncepay
