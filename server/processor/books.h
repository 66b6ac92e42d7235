#pragma once

#include <string>
#include <vector>

#include "domain/observe.h"
#include "payments/unit_of_work.h"
#include "processor/looks.h"

namespace oncepay {

using RecordsById = absl::flat_hash_map<OwnedId, PaymentRecords>;

// Without locks, and so without what each payment owes. The payments may repeat.
absl::StatusOr<RecordsById> ReadRecords(Session& session, const std::vector<OwnedId>& payments);

// Takes the processor's word into the payments that one transaction has locked, with all that
// follows: events, ended operations, discrepancies and later looks.
class Books {
 public:
  static absl::StatusOr<Books> Lock(Session& session, const std::vector<OwnedId>& payments);
  // With all that an observation of any kind needs.
  static absl::StatusOr<Books> LockWhole(Session& session, const std::vector<OwnedId>& payments);
  absl::Status AddRefunds(Session& session, const std::vector<OwnedId>& payments);

  // Null if there is no such payment.
  const pb::Payment* Find(const OwnedId& payment) const { return work_.Find(payment); }
  // `answered` is the operation that this is the answer to, and that the caller has closed.
  absl::Status Observe(const OwnedId& payment, const Observation& observation,
                       std::optional<OperationKind> answered = std::nullopt);
  absl::Status Write(Session& session) const;

 private:
  explicit Books(UnitOfWork work) : work_(std::move(work)) {}

  UnitOfWork work_;
  RecordsById books_;
  // Payments and refunds whose operation has nothing left to find out.
  std::vector<OwnedId> overtaken_;
  std::vector<std::pair<OwnedId, Discrepancy>> discrepancies_;
  std::vector<WantedLook> looks_;
};

}  // namespace oncepay
