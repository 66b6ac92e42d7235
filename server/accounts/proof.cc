#include "accounts/proof.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "accounts/accounts_sql.h"
#include "audit/audit.h"

namespace oncepay {
namespace {

using Accounts = std::vector<Account>;

// No index has all users' payments in order, so some questions read the whole table.
constexpr absl::Duration kLongestScan = absl::Minutes(10);

// A database from before accounts were remembered may have test payments among its live ones.
constexpr int64_t kSample = 20;

template <typename... Parts>
absl::Status Refusal(const Parts&... parts) {
  return absl::FailedPreconditionError(absl::StrCat(parts...));
}

absl::Status Patiently(Pool& pool, absl::FunctionRef<absl::Status(Session&)> work) {
  // Finds out within seconds that the database is away.
  ABSL_RETURN_IF_ERROR(pool.Run("SELECT"));
  return pool.Insist(absl::Now() + kLongestScan, [&](Session& session) {
    return session.Transact([&]() -> absl::Status {
      ABSL_RETURN_IF_ERROR(session.RunScript("SET LOCAL statement_timeout = 0"));
      return work(session);
    });
  });
}

// It also works before the migrations, so that a replica can refuse and change nothing.
absl::StatusOr<Accounts> ReadAccounts(Session& session) {
  std::string_view statement;
  ABSL_RETURN_IF_ERROR(session.Run(accounts_sql::kFindTables, {}, [&](const Row& row) {
    if (row.Bool("has_payments")) statement = accounts_sql::kListBeforeMigration;
    if (row.Bool("has_accounts")) statement = accounts_sql::kList;
  }));
  return statement.empty() ? Accounts() : session.Query(statement, {}, ReadAccount);
}

bool HasLiveAccount(const Accounts& accounts) {
  return std::ranges::count(accounts, std::optional(true), &Account::live) > 0;
}

// Returns the credentials' account, unless it has yet to be made.
absl::StatusOr<std::optional<Account>> CheckMode(Session& session, const KeyQuestions& key) {
  ABSL_ASSIGN_OR_RETURN(const Accounts accounts, ReadAccounts(session));
  const auto own = std::ranges::find(accounts, key.name, &Account::name);
  const bool fits = own != accounts.end() && own->live.value_or(key.live) == key.live;
  for (const Account& account : accounts) {
    if (!key.live && account.live == true) {
      return Refusal("this database has a live ", account.processor,
                     " account, and so takes no test or sandbox payment; give a live key, or test "
                     "on a database of its own");
    }
    if (!account.live && account.name != key.name) {
      return Refusal(
          "this database has payments at ", account.processor,
          " that may be live or not, and so takes no other account yet; start a replica with "
          "their key first, or test on a database of its own");
    }
  }
  if (fits) return std::optional(*own);
  if (!key.live || accounts.empty() || HasLiveAccount(accounts)) return std::nullopt;
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> tested,
                        session.Query(accounts_sql::kAnyProcessorUsed, {},
                                      [](const Row& row) { return row.String("processor"); }));
  if (tested.empty()) return std::nullopt;
  return Refusal("this database has test payments, at ", tested.front(),
                 ", and so takes no live key; go live on a new database");
}

// Returns the account of that name, which is the new one unless the database had one.
absl::StatusOr<Account> Insert(Pool& pool, const Account& account, const KeyQuestions& key) {
  std::optional<Account> own;
  ABSL_RETURN_IF_ERROR(Patiently(pool, [&](Session& session) -> absl::Status {
    ABSL_RETURN_IF_ERROR(session.RunScript(accounts_sql::kLock));
    ABSL_ASSIGN_OR_RETURN(const Accounts accounts, ReadAccounts(session));
    const bool goes_live = key.live && !HasLiveAccount(accounts);
    if (goes_live) {
      ABSL_RETURN_IF_ERROR(session.RunScript(accounts_sql::kLockJobs));
    }
    ABSL_ASSIGN_OR_RETURN(own, CheckMode(session, key));
    if (own) return absl::OkStatus();
    if (goes_live) {
      ABSL_RETURN_IF_ERROR(session.RunScript(accounts_sql::kForgetTestAccounts));
    }
    ABSL_RETURN_IF_ERROR(session.Run(accounts_sql::kAdd,
                                     SettingsOf(account)
                                         .Set("identity", account.identity)
                                         .Set("processor", key.processor)
                                         .Set("live", key.live),
                                     [&](const Row& row) { own = ReadAccount(row); }));
    if (!own || !account.is_added()) return absl::OkStatus();
    return Audit(session, {{CommandActor(), "account.add", account.name}});
  }));
  if (own) return *own;
  return Refusal("that merchant account has been added meanwhile");
}

absl::StatusOr<std::string> FirstKnown(const std::vector<std::string>& payments,
                                       const KeyQuestions& key) {
  for (const std::string& payment : payments) {
    ABSL_ASSIGN_OR_RETURN(const bool knows, key.knows_payment(payment));
    if (knows) return payment;
  }
  return "";
}

// Two accounts for one would each take the other's money for unknown, and its customers for new.
absl::Status CheckIsNoOther(Pool& pool, const std::string& identity, const KeyQuestions& key) {
  ABSL_ASSIGN_OR_RETURN(const Accounts accounts, pool.Insist(ReadAccounts));
  for (const Account& other : accounts) {
    if (other.name == key.name || other.processor != key.processor || other.live == !key.live)
      continue;
    bool is_same = identity == other.identity;
    if (identity.empty() || other.identity.empty()) {
      ABSL_ASSIGN_OR_RETURN(const auto payments, NewestPayments(pool, other, 1));
      ABSL_ASSIGN_OR_RETURN(const std::string known, FirstKnown(payments, key));
      is_same = !known.empty();
    }
    if (is_same)
      return Refusal("this key's merchant account is already the account ", other.name,
                     ", and can be added only once");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Account>> FindOwn(Pool& pool, const KeyQuestions& key) {
  std::optional<Account> own;
  ABSL_RETURN_IF_ERROR(Patiently(pool, [&](Session& session) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(own, CheckMode(session, key));
    return absl::OkStatus();
  }));
  return own;
}

absl::StatusOr<Account> FindOrAddOwn(Pool& pool, const KeyQuestions& key) {
  ABSL_ASSIGN_OR_RETURN(std::optional<Account> own, FindOwn(pool, key));
  if (own) return *own;
  // An invalid key must not decide the mode. In an outage one must, since its replica takes calls.
  if (key.read_identity) {
    const absl::StatusOr<std::string> shown = key.read_identity();
    if (absl::IsUnauthenticated(shown.status())) return shown.status();
    if (shown.ok()) {
      ABSL_RETURN_IF_ERROR(CheckIsNoOther(pool, *shown, key));
    }
  }
  return Insert(pool, {.name = key.name}, key);
}

// Returns the account with what the credentials have shown of it.
absl::StatusOr<Proven> Judge(Pool& pool, Account account, const KeyQuestions& key) {
  const bool mode_was_known = std::exchange(account.live, key.live).has_value();
  if (!key.read_identity) return Proven{account};
  const std::string_view remedy =
      account.is_added()
          ? "; an account cannot be swapped for another, so add that one under a name of its own"
          : "; give this replica that account's key, or to move the database to this key's "
            "account, run "
            "`oncepayd accounts adopt`";
  ABSL_ASSIGN_OR_RETURN(const std::string identity, key.read_identity());
  const std::string named = identity.empty() ? "" : absl::StrCat(", which is ", identity, "'s,");
  if (!identity.empty() && !account.identity.empty()) {
    if (identity != account.identity) {
      return Refusal("the ", account.processor, " key", named,
                     " does not fit this database, whose account is ", account.identity, remedy);
    }
    // A key that may not read its account may have been judged by a payment that it made itself.
    if (!account.known_payment.empty() && !account.needs_identity) {
      ABSL_ASSIGN_OR_RETURN(const bool knows, key.knows_payment(account.known_payment));
      account.needs_identity = !knows;
    }
    return Proven{account};
  }
  if (account.needs_identity) {
    return Refusal("the ", account.processor,
                   " key may not read its account, and such a key has made ", account.known_payment,
                   " at another than this database's, which is ", account.identity,
                   "; give this replica a key that may read that account");
  }
  std::vector<std::string> payments = {account.known_payment};
  if (account.known_payment.empty()) {
    ABSL_ASSIGN_OR_RETURN(payments,
                          NewestPayments(pool, account, key.live && !mode_was_known ? kSample : 1));
  }
  ABSL_ASSIGN_OR_RETURN(account.known_payment, FirstKnown(payments, key));
  if (account.known_payment.empty() && !payments.empty()) {
    return Refusal("the ", key.live ? "live " : "test ", account.processor, " key", named,
                   " does not fit this database, whose account is ",
                   account.identity.empty() ? "" : account.identity + ", ",
                   "the one that has the payment ", payments.front(), remedy);
  }
  if (!identity.empty()) {
    ABSL_RETURN_IF_ERROR(CheckIsNoOther(pool, identity, key));
    account.identity = identity;
  }
  return Proven{account, identity.empty() && account.known_payment.empty()};
}

}  // namespace

absl::Status CheckAccount(Pool& pool, const KeyQuestions& key) {
  ABSL_ASSIGN_OR_RETURN(const std::optional<Account> own, FindOwn(pool, key));
  return own ? Judge(pool, *own, key).status() : absl::OkStatus();
}

absl::StatusOr<Proven> ProveAccount(Pool& pool, const KeyQuestions& key) {
  // A second round sees what another replica has recorded meanwhile.
  for (int round = 0; round < 3; ++round) {
    ABSL_ASSIGN_OR_RETURN(const Account stored, FindOrAddOwn(pool, key));
    ABSL_ASSIGN_OR_RETURN(Proven proven, Judge(pool, stored, key));
    const Account& shown = proven.account;
    bool is_recorded = shown.proof() == stored.proof();
    if (!is_recorded) {
      ABSL_RETURN_IF_ERROR(pool.Run(accounts_sql::kRecordProof,
                                    Params()
                                        .Set("id", shown.id)
                                        .Set("live", key.live)
                                        .Set("identity", shown.identity)
                                        .Set("known_payment", shown.known_payment)
                                        .Set("needs_identity", shown.needs_identity),
                                    [&](const Row&) { is_recorded = true; }));
    }
    if (is_recorded) return proven;
  }
  return absl::UnavailableError("the account keeps changing");
}

absl::Status AddAccount(Pool& pool, Account account, const KeyQuestions& key) {
  absl::Status taken =
      absl::AlreadyExistsError("an account has that name already; see `oncepayd accounts update`");
  ABSL_ASSIGN_OR_RETURN(const std::optional<Account> own, FindOwn(pool, key));
  if (own) return taken;
  if (key.read_identity) {
    ABSL_ASSIGN_OR_RETURN(account.identity, key.read_identity());
    ABSL_RETURN_IF_ERROR(CheckIsNoOther(pool, account.identity, key));
  }
  ABSL_ASSIGN_OR_RETURN(const Account stored, Insert(pool, account, key));
  return stored.sealed_credentials == account.sealed_credentials ? absl::OkStatus() : taken;
}

absl::StatusOr<std::vector<std::string>> NewestPayments(Pool& pool, const Account& account,
                                                        int64_t count) {
  std::vector<std::string> references;
  ABSL_RETURN_IF_ERROR(Patiently(pool, [&](Session& session) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(
        references,
        session.Query(
            account.id.empty() ? accounts_sql::kNewestPaymentsBeforeMigration
                               : accounts_sql::kNewestPayments,
            Params().Set("name", account.name).Set("since", account.adopted_at).Set("count", count),
            [](const Row& row) { return row.String("processor_reference"); }));
    return absl::OkStatus();
  }));
  return references;
}

absl::StatusOr<Account> AdoptAccount(Pool& pool, const KeyQuestions& key) {
  ABSL_ASSIGN_OR_RETURN(const std::string identity, key.read_identity());
  ABSL_ASSIGN_OR_RETURN(const Accounts accounts, ListAccounts(pool));
  const auto own = std::ranges::find(accounts, key.name, &Account::name);
  if (own != accounts.end() && own->is_added())
    return Refusal("the account ", key.name,
                   " was added by a command, and cannot be swapped for another");
  ABSL_RETURN_IF_ERROR(CheckIsNoOther(pool, identity, key));
  std::string live_payment;
  // A database with both kinds has been taken for a test one if a test key came first.
  if (key.live && own != accounts.end() && own->live == false) {
    ABSL_ASSIGN_OR_RETURN(const auto payments, NewestPayments(pool, *own, kSample));
    ABSL_ASSIGN_OR_RETURN(live_payment, FirstKnown(payments, key));
  }
  ABSL_ASSIGN_OR_RETURN(const Account stored,
                        live_payment.empty() ? FindOrAddOwn(pool, key) : *own);
  Account adopted;
  ABSL_RETURN_IF_ERROR(
      RunAudited(pool, accounts_sql::kAdopt,
                 Params().Set("id", stored.id).Set("live", key.live).Set("identity", identity),
                 [&](const Row& row) {
                   adopted = ReadAccount(row);
                   return AuditEntry{CommandActor(), "account.adopt", adopted.name};
                 }));
  return adopted;
}

}  // namespace oncepay
