#pragma once

#include "domain/lifecycle.h"
#include "payments/rows.h"

namespace oncepay {

// For payments that are to be charged: finds their saved methods, and the accounts at which their
// users have paid with their customers.
class WayFinder {
 public:
  explicit WayFinder(const Routing& routing) : routing_(routing) {}

  void Add(const std::string& user, const pb::Payment& payment);
  bool empty() const { return questions_.empty() && methods_.empty(); }
  // It may leave out a customer whose home is the usual account. If it is empty, it reads nothing.
  absl::StatusOr<KnownWays> Find(Session& session) const;

 private:
  struct Question {
    OwnedId customer;
    const AccountTerms* usual;
  };

  absl::StatusOr<CustomerHomes> FindHomes(Session& session) const;

  const Routing& routing_;
  std::vector<Question> questions_;
  std::vector<OwnedId> methods_;
};

}  // namespace oncepay
