// A processor lets an account charge any of its customers, so we keep users to their own.
#pragma once

#include <string>
#include <vector>

#include "postgres/session.h"

namespace oncepay {

struct CustomerUse {
  std::string user;
  std::string payment_id;
  std::string customer;
};

// Gives each customer that is new to its first user. Says of each use whether it may be.
absl::StatusOr<std::vector<bool>> ClaimCustomers(Session& session, std::string_view account,
                                                 const std::vector<CustomerUse>& uses);

// Takes it from whoever has it, or would be the first to use it.
absl::Status GiveCustomer(Session& session, const std::string& customer, const std::string& user);

}  // namespace oncepay
