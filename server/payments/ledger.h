#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "domain/lifecycle.h"
#include "postgres/session.h"

namespace oncepay {

// A user, and the id of something that is theirs.
using OwnedId = std::pair<std::string, std::string>;

// The payments that one transaction has locked, and the steps that it has taken with them.
// It is the only writer of a payment after its creation, so no change can miss its event.
class Ledger {
 public:
  // Ids may repeat, or name no payment.
  static absl::StatusOr<Ledger> Lock(Session& session, std::vector<OwnedId> payments);

  // The payment after the steps so far, or null.
  const pb::Payment* Find(const OwnedId& payment) const;

  // Takes a step from what Find returned. Returns its refund, or else its payment, serialized.
  std::string Record(const std::string& user, Step step);

  absl::Status Write(Session& session) const;

 private:
  struct Entry {
    std::string user;
    Step step;
    std::string event_type;
    std::string resource;
  };

  absl::Time now_;
  absl::btree_map<OwnedId, pb::Payment> payments_;
  std::vector<Entry> entries_;
};

}  // namespace oncepay
