#include "processor/worker.h"

#include <array>
#include <utility>

#include "absl/status/status_macros.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

Worker::Worker(Pool& pool, std::string name, std::unique_ptr<Processor> processor,
               absl::Duration timeout, std::function<void()> on_commit)
    : pool_(pool),
      name_(std::move(name)),
      processor_(std::move(processor)),
      timeout_(timeout),
      on_commit_(std::move(on_commit)),
      thread_(absl::Milliseconds(200), [this] { LogIfFailed("send owed work", RunOnce()); }) {}

Worker::~Worker() {
  thread_.Stop();
  processor_.reset();
  LogIfFailed("release leases", RecordReports(absl::Now() + absl::Seconds(1)));
}

absl::Status Worker::RunOnce() {
  ABSL_RETURN_IF_ERROR(RecordReports(absl::Now() + limits::kDatabaseWait));
  const size_t room = processor_->capacity() - unrecorded_;
  if (room == 0) return absl::OkStatus();
  // Counted from before the lease begins, so that the attempt ends well within it.
  const absl::Time deadline = absl::Now() + timeout_;
  ABSL_ASSIGN_OR_RETURN(std::vector<Operation> operations, pool_.Use([&](Session& session) {
    return Lease(session, name_, room, timeout_ * 1.25);
  }));
  unrecorded_ += operations.size();
  for (Operation& leased : operations) {
    leased.deadline = deadline;
    auto owner = std::make_unique<Operation>(std::move(leased));
    const Operation& operation = *owner;
    processor_->Start(operation, [this, owner = std::move(owner)](Report report) {
      constexpr std::array kResults = {"unknown", "progress", "settled"};
      metrics::CountProcessorAttempt(kResults.at(report.index()));
      if (const auto* unknown = std::get_if<Unknown>(&report)) {
        Log(Level::kInfo, "processor outcome not yet known",
            {{"resource_id", owner->resource_id}, {"cause", unknown->cause}});
      }
      const absl::MutexLock lock(mutex_);
      reported_.push_back({std::move(*owner), std::move(report)});
      Wake();
    });
  }
  return absl::OkStatus();
}

absl::Status Worker::RecordReports(absl::Time deadline) {
  std::vector<Attempted> attempts;
  {
    const absl::MutexLock lock(mutex_);
    attempts.swap(reported_);
  }
  return attempts.empty() ? absl::OkStatus() : RecordOrSplit(attempts, deadline);
}

// Fails only if the database is away. What could not be recorded is kept for the next run.
absl::Status Worker::RecordOrSplit(std::span<Attempted> attempts, absl::Time deadline) {
  const absl::Status status =
      pool_.Use(deadline, [&](Session& session) { return Record(session, attempts).status(); });
  if (status.ok()) {
    unrecorded_ -= attempts.size();
    on_commit_();
    return status;
  }
  if (attempts.size() > 1 && !absl::IsUnavailable(status)) {
    absl::Status result = RecordOrSplit(attempts.first(attempts.size() / 2), deadline);
    result.Update(RecordOrSplit(attempts.subspan(attempts.size() / 2), deadline));
    return result;
  }
  if (absl::IsInternal(status)) {
    LogIfFailed("record an outcome", status);
    attempts.front().report = Unknown{"the database refused the processor's answer"};
  }
  const absl::MutexLock lock(mutex_);
  std::ranges::move(attempts, std::back_inserter(reported_));
  return absl::IsUnavailable(status) ? status : absl::OkStatus();
}

}  // namespace oncepay
