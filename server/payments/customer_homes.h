#pragma once

#include "domain/routing.h"
#include "payments/rows.h"

namespace oncepay {

// Finds the accounts at which users have paid with the customers of payments that are to be
// charged.
class HomeFinder {
 public:
  explicit HomeFinder(const Routing& routing) : routing_(routing) {}

  void Add(const std::string& user, const pb::Payment& payment);
  // It may leave out a customer whose home is the usual account. With none to find, it reads
  // nothing.
  absl::StatusOr<CustomerHomes> Find(Session& session) const;

 private:
  struct Question {
    OwnedId customer;
    const AccountTerms* usual;
  };

  const Routing& routing_;
  std::vector<Question> questions_;
};

}  // namespace oncepay
