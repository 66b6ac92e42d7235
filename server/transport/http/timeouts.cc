#include "transport/http/timeouts.h"

#include <sys/socket.h>

#include "base/limits.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

absl::Duration TimeFor(Timeouts::Phase phase) {
  switch (phase) {
    using enum Timeouts::Phase;
    case kIdle:
      return limits::kLongestHttpIdle;
    case kReading:
    case kWriting:
      return limits::kLongestArrival;
    case kWorking:
      return absl::InfiniteDuration();
    case kClosing:
      return absl::Seconds(2);
  }
  std::abort();
}

}  // namespace

Timeouts::Timer::Timer(Timeouts& timeouts, int socket) : timeouts_(timeouts), socket_(socket) {
  const absl::MutexLock lock(timeouts_.mutex_);
  place_ = timeouts_.timers_.insert(timeouts_.timers_.end(), this);
}

Timeouts::Timer::~Timer() {
  const absl::MutexLock lock(timeouts_.mutex_);
  timeouts_.timers_.erase(place_);
}

void Timeouts::Timer::Enter(Phase phase) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(timeouts_.mutex_);
  phase_ = phase;
  since_ = now;
  if (phase == Phase::kIdle && timeouts_.draining_) shutdown(socket_, SHUT_RD);
}

bool Timeouts::Timer::HasTimedOut() const {
  const absl::MutexLock lock(timeouts_.mutex_);
  return timed_out_;
}

Timeouts::Timeouts() : thread_(absl::Milliseconds(500), [this] { EndOverdue(); }) {}

bool Timeouts::IsDraining() const {
  const absl::MutexLock lock(mutex_);
  return draining_;
}

void Timeouts::Drain(absl::Time deadline) {
  const absl::MutexLock lock(mutex_);
  draining_ = true;
  for (const Timer* timer : timers_) {
    if (timer->phase_ == Phase::kIdle) shutdown(timer->socket_, SHUT_RD);
  }
  const absl::Condition none_left(
      +[](std::list<Timer*>* wards) { return wards->empty(); }, &timers_);
  mutex_.AwaitWithDeadline(none_left, deadline);
  for (const Timer* timer : timers_) shutdown(timer->socket_, SHUT_RDWR);
  mutex_.Await(none_left);
}

void Timeouts::EndOverdue() {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(mutex_);
  for (Timer* timer : timers_) {
    if (now - timer->since_ < TimeFor(timer->phase_)) continue;
    // A slow sender can still be told why.
    const bool is_first_time = !std::exchange(timer->timed_out_, true);
    shutdown(timer->socket_,
             timer->phase_ == Phase::kReading && is_first_time ? SHUT_RD : SHUT_RDWR);
    if (is_first_time && (timer->phase_ == Phase::kReading || timer->phase_ == Phase::kWriting)) {
      metrics::CountEviction("stalled_call");
      Log(Level::kWarning, "cutting off a caller who is too slow", {{"reason", "stalled_call"}});
    }
  }
}

}  // namespace oncepay
