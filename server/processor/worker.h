#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "accounts/proof.h"
#include "base/periodic.h"
#include "postgres/pool.h"
#include "processor/operations.h"

namespace oncepay {

// Leases due operations, hands them to the processor, and records its reports, all in batches.
// A first attempt and recovery after a crash are the same. It holds no connection while it waits.
class Worker {
 public:
  // `timeout` bounds one attempt. `on_commit` is called after outcomes have been recorded.
  Worker(Pool& pool, std::string name, const Proof& proof, std::unique_ptr<Processor> processor,
         absl::Duration timeout, std::function<void()> on_commit);
  // Abandons the attempts under way, and releases their leases if it can.
  ~Worker();

  // Says that work may be due. Without it, the worker looks five times a second.
  void Wake() { thread_.Wake(); }

 private:
  absl::Status RunOnce();
  absl::StatusOr<std::vector<Operation>> LeaseSome(Session& session, size_t room, size_t bulk_room);
  // Reports on each charge whose customer is not known to be its user's, and takes it out.
  void HoldBackForeignCustomers(std::vector<Operation>& operations);
  void Collect(Operation operation, Report report);
  absl::Status RecordReports(absl::Time deadline);
  void Keep(std::span<Attempted> attempts);
  absl::Status RecordOrSplit(std::span<Attempted> attempts, absl::Time deadline);

  Pool& pool_;
  const std::string name_;
  const Proof& proof_;
  std::unique_ptr<Processor> processor_;
  const absl::Duration timeout_;
  const std::function<void()> on_commit_;
  // These are only the thread's.
  size_t unrecorded_ = 0;
  absl::Time earliest_due_;
  absl::Time earliest_due_read_ = absl::InfinitePast();
  absl::Mutex mutex_;
  std::vector<Attempted> reported_ ABSL_GUARDED_BY(mutex_);
  Periodic thread_;
};

}  // namespace oncepay
