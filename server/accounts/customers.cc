#include "accounts/customers.h"

#include "accounts/accounts_sql.h"
#include "base/crypto.h"

namespace oncepay {

absl::StatusOr<std::vector<bool>> ClaimCustomers(Session& session,
                                                 const std::vector<CustomerUse>& uses) {
  std::vector<std::string> hashes;
  hashes.reserve(uses.size());
  for (const CustomerUse& use : uses) hashes.push_back(Sha256(use.customer));
  Params params;
  params
      .SetTable("uses", uses, Column("account", &CustomerUse::account),
                Column("user_id", &CustomerUse::user),
                Column("payment_id", &CustomerUse::payment_id))
      .SetTable("uses", hashes,
                Column("hash", [](const std::string& hash) { return Bytes{hash}; }));
  ABSL_RETURN_IF_ERROR(session.Run(accounts_sql::kClaimCustomers, params));
  // A statement of its own, which sees the row of whoever won a race.
  std::vector<bool> allowed(uses.size());
  ABSL_RETURN_IF_ERROR(session.Run(accounts_sql::kOwnCustomers, params, [&](const Row& row) {
    allowed[row.Index(uses.size())] = true;
  }));
  return allowed;
}

absl::Status GiveCustomer(Session& session, const std::string& customer, const std::string& user,
                          const std::string& account) {
  absl::Status status = absl::FailedPreconditionError(
      "no account fits; name one with --account, or start a replica with its processor first");
  const std::string hash = Sha256(customer);
  ABSL_RETURN_IF_ERROR(
      session.Run(accounts_sql::kGiveCustomer,
                  Params().Set("hash", Bytes{hash}).Set("user_id", user).Set("account", account),
                  [&](const Row&) { status = absl::OkStatus(); }));
  return status;
}

}  // namespace oncepay
