#include "accounts/account.h"

#include <nlohmann/json.hpp>

#include "accounts/accounts_sql.h"

namespace oncepay {
namespace {

std::vector<std::string> ReadWords(const Row& row, std::string_view column) {
  const auto list = nlohmann::json::parse(row.Text(column), nullptr, /*allow_exceptions=*/false);
  if (!list.is_array() || !std::ranges::all_of(list, &nlohmann::json::is_string))
    throw UnreadableRow(column, "is not a list of texts");
  return list;
}

}  // namespace

Account ReadAccount(const Row& row) {
  return {row.String("name"),
          row.String("processor"),
          row.TextOrNull("live") ? std::optional(row.Bool("live")) : std::nullopt,
          row.String("id"),
          row.String("identity"),
          row.String("known_payment"),
          row.TimeOrNull("adopted_at").value_or(absl::InfinitePast()),
          row.Bool("needs_identity"),
          ReadWords(row, "users"),
          ReadWords(row, "currencies"),
          row.Int("priority"),
          row.Bool("disabled"),
          row.IntOrNull("rate"),
          row.TextOrNull("sealed_credentials") ? std::optional(row.Bytea("sealed_credentials"))
                                               : std::nullopt,
          row.Int("revision")};
}

absl::StatusOr<std::vector<Account>> ListAccounts(Pool& pool) {
  return pool.Insist(
      [](Session& session) { return session.Query(accounts_sql::kList, {}, ReadAccount); });
}

absl::StatusOr<Account> FindAccount(Pool& pool, const std::string& name) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Account> accounts, ListAccounts(pool));
  const auto found = std::ranges::find(accounts, name, &Account::name);
  if (found != accounts.end()) return *found;
  return absl::NotFoundError("no account has that name; see `oncepayd accounts list`");
}

Params SettingsOf(const Account& account) {
  const std::string sealed = account.sealed_credentials.value_or("");
  return Params()
      .Set("name", account.name)

      .Set("users", nlohmann::json(account.users).dump())
      .Set("currencies", nlohmann::json(account.currencies).dump())
      .Set("priority", account.priority)
      .Set("disabled", account.is_disabled)
      .Set("rate", account.rate.value_or(0))
      .Set("is_added", account.is_added())
      .Set("sealed", Bytes{sealed});
}

}  // namespace oncepay
