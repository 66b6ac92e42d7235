#pragma once

#include <deque>

#include "payments/transitions.h"

namespace oncepay {

struct LockedOperation : Operation {
  // 0 unless it is leased.
  int64_t lease = 0;
  bool is_being_sent = false;
};

// The payments that one transaction has locked, and the transitions that it has taken with them.
// But for redaction, it is the only writer of a payment after its creation, and it alone begins and
// ends operations. So no change can miss its event or its operation.
class UnitOfWork {
 public:
  // Ids may repeat, or name no payment. It also locks the operations of those payments and of
  // `refunds`, which keeps a claim from slipping in.
  static absl::StatusOr<UnitOfWork> Lock(Session& session, std::vector<OwnedId> payments,
                                         std::vector<OwnedId> refunds = {});

  // A time after every lock.
  absl::Time now() const { return now_; }
  // These are as the transitions so far have left them.
  const pb::Payment* Find(const OwnedId& payment) const;
  std::optional<LockedOperation> OperationOf(const OwnedId& attempt_or_refund) const;
  // Of all attempts of a payment that it has found.
  Operations OperationsOf(const OwnedId& payment) const;

  // Takes a transition from what Find returned, unless it breaks an invariant. Returns it with its
  // times.
  absl::StatusOr<const OwnedTransition*> Take(const std::string& user, std::string_view actor,
                                              Transition transition);

  // After the commit, `jobs` begins the operations that are owed, as far as it has room.
  absl::Status Write(Session& session, JobRunner& jobs) const;

 private:
  struct Locked {
    pb::Payment payment;
    const OwnedTransition* last_transition = nullptr;
    int64_t newly_disputed = 0;
    int64_t newly_lost = 0;
  };

  absl::Status WritePayments(Session& session) const;
  absl::Status WriteAttempts(Session& session, const Transitions& lasts) const;
  absl::Status WriteOperations(Session& session, JobRunner& jobs) const;
  absl::Status WriteEvents(Session& session) const;

  absl::Time now_;
  absl::flat_hash_map<OwnedId, Locked> payments_;
  absl::flat_hash_map<OwnedId, LockedOperation> operations_;
  std::deque<OwnedTransition> transitions_;
  // By attempt or refund, for each whose operation has changed: the id of its payment.
  std::map<OwnedId, std::string> changed_operations_;
};

}  // namespace oncepay
