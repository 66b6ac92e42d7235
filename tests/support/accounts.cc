#include "support/accounts.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace oncepay::test {

void AddAccount(const std::string& database_url, const std::string& name, const Strings& flags) {
  const Ran ran =
      RunProgram(Strings{"oncepayd", "accounts", "add", name, "--database-url", database_url} +
                 kWithSecretsKey + flags);
  if (ran.exit_code != 0) throw std::runtime_error(ran.err);
}

void AwaitAccount(const Api& api, const std::string& name) {
  Await("the account " + name, [&] {
    const auto listed = api.Call(&pb::AccountService::Stub::ListAccounts, "");
    return listed.ok() && std::ranges::count(listed->accounts(), name, &pb::Account::name) > 0;
  });
}

std::string Fallback(std::string_view account, std::string_view payment_method,
                     std::string_view customer) {
  return absl::StrCat(" fallbacks { account: '", account, "' payment_method: '", payment_method,
                      "' customer: '", customer, "' } ");
}

std::string AttemptsOf(const pb::Payment& payment) {
  return absl::StrJoin(payment.attempts(), ", ", [](std::string* out, const pb::Attempt& attempt) {
    absl::StrAppend(out, attempt.account(), " ",
                    pb::AttemptStatus_Name(attempt.status()).substr(sizeof "ATTEMPT_STATUS"),
                    attempt.failure_code().empty() ? "" : " ", attempt.failure_code());
  });
}

}  // namespace oncepay::test
