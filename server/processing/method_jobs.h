#pragma once

#include "payments/saved_methods.h"
#include "processing/processing.h"

namespace oncepay {

struct MethodJob : AccountJob {
  KeptMethod method;
  // What the processor has now. Absent if it no longer keeps the method.
  std::optional<pb::MethodSummary> summary;
};

// See kMethodJob.
class MethodJobs final : public JobsOf<MethodJob> {
 public:
  explicit MethodJobs(const Processing& processing);

  Places PlacesOf(const std::string& account) const override;

 private:
  absl::Status Load(Session& session, const Batch& jobs) override;
  Task<absl::Status> Run(MethodJob& job) override;
  absl::Status Record(Session& session, const Batch& jobs) override;

  const Processing& processing_;
};

}  // namespace oncepay
