#pragma once

#include <deque>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "payments/rows.h"
#include "payments/step_tables.h"

namespace oncepay {

// The payments that one transaction has locked, and the transitions that it has taken with them.
// But for redaction, it is the only writer of a payment after its creation, so no change can miss
// its event.
class UnitOfWork {
 public:
  // Ids may repeat, or name no payment.
  static absl::StatusOr<UnitOfWork> Lock(Session& session, std::vector<OwnedId> payments);

  // A time after every lock.
  absl::Time now() const { return now_; }
  // The payment after the transitions so far, or null.
  const pb::Payment* Find(const OwnedId& payment) const;

  bool HasChanged(const OwnedId& payment) const {
    return payments_.at(payment).last_transition != nullptr;
  }

  // Takes a transition from what Find returned, unless it breaks an invariant. Returns it with its
  // times.
  absl::StatusOr<const OwnedTransition*> Take(const std::string& user, Transition transition);

  absl::Status Write(Session& session) const;

 private:
  struct Locked {
    pb::Payment payment;
    const OwnedTransition* last_transition = nullptr;
    int64_t newly_disputed = 0;
  };

  absl::Status WriteChargebackMovements(Session& session) const;

  absl::Time now_;
  absl::flat_hash_map<OwnedId, Locked> payments_;
  std::deque<OwnedTransition> transitions_;
};

}  // namespace oncepay
