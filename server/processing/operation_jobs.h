#pragma once

#include "accounts/client.h"
#include "jobs/job.h"
#include "processing/observations.h"

namespace oncepay {

struct OperationJob : Job {
  OperationPlace place() const { return {{user, payment.id()}, subject}; }

  // Absent if it is not this replica's to send after all.
  std::optional<Operation> operation;
  pb::Payment payment;
  bool has_foreign_customer = false;
  Report report;
};

// Sends operations to an account's processor, and records what it says. A first try and recovery
// after a crash are the same.
class OperationJobs final : public JobsOf<OperationJob> {
 public:
  OperationJobs(AccountClient& account, std::function<void()> on_commit);

  size_t Room() const override;

 private:
  absl::Status Load(Session& session, const Batch& jobs) override;
  absl::Status CheckCustomers(Session& session, Batch jobs) const;
  Task<absl::Status> Run(OperationJob& job) override;
  absl::Status Record(Session& session, const Batch& jobs) override;
  absl::Status Salvage(Session& session, std::span<Job* const> jobs) override;
  absl::Status RecordSteps(Session& session, Batch jobs) const;

  AccountClient& account_;
};

}  // namespace oncepay
