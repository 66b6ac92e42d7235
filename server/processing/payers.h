#pragma once

// The customers that Oncepay makes at processors: one for each user, payer and account.

#include "postgres/session.h"

namespace oncepay {

struct Payer {
  std::string user;
  std::string account;
  // The user's id for them.
  std::string id;
  // Random.
  std::string name;
  // The processor's id. Empty until it has been made.
  std::string customer;
};

// Sets each one's name and customer. One who is new gets a name, and keeps it.
absl::Status NamePayers(Session& session, const std::vector<Payer*>& payers);
// Unless the payer has another than `payer.customer` by now. Either way, no other user may pay with
// it.
absl::Status NoteCustomer(Session& session, const Payer& payer, const std::string& made);

}  // namespace oncepay
