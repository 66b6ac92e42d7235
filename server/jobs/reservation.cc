#include "jobs/reservation.h"

namespace oncepay {

Reservation::~Reservation() {
  if (!jobs_.empty()) queue_->Accept(jobs_, [](const Job&) { return false; });
}

std::optional<int64_t> Reservation::Lease(const WantedJob& wanted) {
  if (queue_ == nullptr) return std::nullopt;
  if (wanted.priority != Priority::kAwaited || !queue_->Reserve(wanted.account)) {
    left_.insert(wanted.account);
    return std::nullopt;
  }
  Job& job = jobs_.emplace_back();
  job.user = wanted.user;
  job.subject = wanted.subject;
  job.account = wanted.account;
  job.deadline = absl::Now() + queue_->terms().timeout;
  return job.lease = NewLease();
}

absl::Duration Reservation::lease_duration() const {
  return queue_ == nullptr ? absl::ZeroDuration() : queue_->terms().lease_duration();
}

void Reservation::Committed(absl::FunctionRef<bool(const Job&)> was_written) {
  for (const std::string& account : left_) queue_->NoteDue(account);
  if (!jobs_.empty()) queue_->Accept(std::exchange(jobs_, {}), was_written);
}

}  // namespace oncepay
