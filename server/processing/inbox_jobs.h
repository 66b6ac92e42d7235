#pragma once

#include "jobs/job.h"

namespace oncepay {

// Applies the words that wait in an account's inbox. One that is early, such as a refund before
// its charge's success, stays there.
class InboxJobs final : public JobsOf<Job> {
 public:
  InboxJobs(const std::string& account, std::function<void()> on_commit);

 private:
  // It needs nothing from the processor.
  Task<absl::Status> Run(Job& /*job*/) override { co_return absl::OkStatus(); }
  absl::Status Record(Session& session, const Batch& jobs) override;
};

}  // namespace oncepay
