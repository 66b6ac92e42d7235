#pragma once

#include <set>

#include "jobs/runner.h"

namespace oncepay {

// Lets one commit lease the jobs that it makes, as far as this replica has room, which saves each
// the commit of a claim.
class Reservation {
 public:
  Reservation(JobRunner& runner, std::string_view kind) : queue_(runner.QueueOf(kind)) {}
  Reservation(const Reservation&) = delete;
  ~Reservation();

  // The lease to write with the job, or nothing if it must wait for a claim.
  std::optional<int64_t> Lease(const WantedJob& wanted);
  absl::Duration lease_duration() const;
  // Call once the commit is durable.
  void Committed(absl::FunctionRef<bool(const Job&)> was_written);

 private:
  JobQueue* const queue_;
  std::vector<Job> jobs_;
  // The accounts of those that it has not leased.
  std::set<std::string> left_;
};

}  // namespace oncepay
