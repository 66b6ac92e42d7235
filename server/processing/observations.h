#pragma once

#include "payments/unit_of_work.h"
#include "processing/discrepancies.h"
#include "processing/processing.h"
#include "processing/records.h"

namespace oncepay {

// Where an operation is: its payment, and the attempt or the refund that waits for it.
struct OperationPlace {
  OwnedId payment;
  std::string resource_id;
};

// Takes the processor's word into the payments that one transaction has locked, with all that
// follows: events, ended operations, saved methods, discrepancies and later polls.
class Observations {
 public:
  // With all that an observation of any kind needs.
  static absl::StatusOr<Observations> Lock(Session& session, const Processing& processing,
                                           const std::vector<OwnedId>& payments);
  // With only what the answers to these operations need.
  static absl::StatusOr<Observations> LockToAnswer(Session& session, const Processing& processing,
                                                   const std::vector<OperationPlace>& places);

  // Null if there is no such payment.
  const pb::Payment* Find(const OwnedId& payment) const { return work_.Find(payment); }
  std::optional<LockedOperation> OperationAt(const OperationPlace& place) const {
    return work_.OperationOf({place.payment.first, place.resource_id});
  }

  // For an operator's word, which is not the processor's.
  void SetActor(std::string actor) { actor_ = std::move(actor); }

  // Returns whether it has come too early, and must be given again later.
  absl::StatusOr<bool> Observe(const OwnedId& payment, const Observation& observation);
  // Ends, accepts or replaces the operation there.
  absl::Status Answer(const OperationPlace& place, const Outcome& outcome);

  absl::Status Write(Session& session) const;

 private:
  Observations(const Processing& processing, UnitOfWork work)
      : jobs_(processing.jobs), routing_(processing.accounts.routing()), work_(std::move(work)) {}
  void PlanPoll(const OwnedId& payment, const PaymentRecords& records,
                const Observation& observation);

  JobRunner& jobs_;
  std::shared_ptr<const Routing> routing_;
  UnitOfWork work_;
  std::string actor_;
  RecordsById records_;
  std::vector<NewDiscrepancy> discrepancies_;
  std::vector<WantedJob> polls_;
  // With their users.
  std::vector<std::pair<std::string, KeptMethod>> methods_;
};

}  // namespace oncepay
