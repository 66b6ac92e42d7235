#include "jobs/reservation.h"

namespace oncepay {

Reservation::~Reservation() {
  if (!jobs_.empty()) queue_->Accept({}, jobs_.size());
}

std::optional<int64_t> Reservation::Lease(const WantedJob& wanted) {
  if (queue_ == nullptr) return std::nullopt;
  if (wanted.priority != Priority::kAwaited || !queue_->Reserve()) {
    has_left_some_ = true;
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
  if (has_left_some_) queue_->NoteDue(absl::InfinitePast());
  if (jobs_.empty()) return;
  const size_t reserved = jobs_.size();
  std::erase_if(jobs_, std::not_fn(was_written));
  queue_->Accept(std::exchange(jobs_, {}), reserved);
}

}  // namespace oncepay
