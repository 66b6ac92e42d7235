#pragma once

#include "processing/processing.h"

namespace oncepay {

// Applies the words that wait in the inbox. One that is early, such as a refund before its
// charge's success, stays there.
class InboxJobs final : public JobsOf<Job> {
 public:
  explicit InboxJobs(const Processing& processing);

  Places PlacesOf(const std::string& account) const override;

 private:
  // It needs nothing from the processor.
  Task<absl::Status> Run(Job& /*job*/) override { co_return absl::OkStatus(); }
  absl::Status Record(Session& session, const Batch& jobs) override;
  absl::Status Apply(Session& session, const Batch& jobs) const;

  const Processing& processing_;
};

}  // namespace oncepay
