// A processor lets an account charge any of its customers, so we keep users to their own.
#pragma once

#include <string>
#include <vector>

#include "postgres/session.h"

namespace oncepay {

struct CustomerUse {
  std::string account;
  std::string user;
  std::string payment_id;
  std::string customer;
};

// Gives each customer that is new to its first user. Says of each use whether it may be.
absl::StatusOr<std::vector<bool>> ClaimCustomers(Session& session,
                                                 const std::vector<CustomerUse>& uses);

// Takes it from whoever has it, or would be the first to use it. With no `account`, that is
// wherever it has been used, and at the accounts that flags describe.
absl::Status GiveCustomer(Session& session, const std::string& customer, const std::string& user,
                          const std::string& account);

}  // namespace oncepay
