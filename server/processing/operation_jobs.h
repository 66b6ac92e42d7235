#pragma once

#include "processing/observations.h"
#include "processing/payers.h"

namespace oncepay {

struct OperationJob : AccountJob {
  OperationPlace place() const { return {{user, payment.id()}, subject}; }

  // Absent if it is not this replica's to send after all.
  std::optional<Operation> operation;
  Attempt attempt;
  // As its adapter sees it.
  pb::Payment payment;
  // These three are set by LoadTokens, where they apply.
  std::optional<Outcome> refusal;
  std::optional<KeptMethod> method;
  Payer payer;
  Report report;
};

// Sends operations to processors, and records what they say. A first try and recovery
// after a crash are the same.
class OperationJobs final : public JobsOf<OperationJob> {
 public:
  explicit OperationJobs(const Processing& processing);

  Places PlacesOf(const std::string& account) const override;

 private:
  absl::Status Load(Session& session, const Batch& jobs) override;

  Task<absl::Status> Run(OperationJob& job) override;
  absl::Status Record(Session& session, const Batch& jobs) override;
  absl::Status Salvage(Session& session, std::span<Job* const> jobs) override;
  absl::Status RecordSteps(Session& session, Batch jobs) const;

  const Processing& processing_;
};

}  // namespace oncepay
