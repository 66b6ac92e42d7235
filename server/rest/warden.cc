#include "rest/warden.h"

#include <sys/socket.h>

#include "base/limits.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {
namespace {

absl::Duration TimeFor(Warden::Phase phase) {
  switch (phase) {
    using enum Warden::Phase;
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

Warden::Ward::Ward(Warden& warden, int socket) : warden_(warden), socket_(socket) {
  const absl::MutexLock lock(warden_.mutex_);
  place_ = warden_.wards_.insert(warden_.wards_.end(), this);
}

Warden::Ward::~Ward() {
  const absl::MutexLock lock(warden_.mutex_);
  warden_.wards_.erase(place_);
}

void Warden::Ward::Enter(Phase phase) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(warden_.mutex_);
  phase_ = phase;
  since_ = now;
  if (phase == Phase::kIdle && warden_.draining_) shutdown(socket_, SHUT_RD);
}

bool Warden::Ward::HasTimedOut() const {
  const absl::MutexLock lock(warden_.mutex_);
  return timed_out_;
}

Warden::Warden() : thread_(absl::Milliseconds(500), [this] { EndOverdue(); }) {}

bool Warden::IsDraining() const {
  const absl::MutexLock lock(mutex_);
  return draining_;
}

void Warden::Drain(absl::Time deadline) {
  const absl::MutexLock lock(mutex_);
  draining_ = true;
  for (const Ward* ward : wards_) {
    if (ward->phase_ == Phase::kIdle) shutdown(ward->socket_, SHUT_RD);
  }
  const absl::Condition none_left(+[](std::list<Ward*>* wards) { return wards->empty(); }, &wards_);
  mutex_.AwaitWithDeadline(none_left, deadline);
  for (const Ward* ward : wards_) shutdown(ward->socket_, SHUT_RDWR);
  mutex_.Await(none_left);
}

void Warden::EndOverdue() {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(mutex_);
  for (Ward* ward : wards_) {
    if (now - ward->since_ < TimeFor(ward->phase_)) continue;
    // A slow sender can still be told why.
    const bool is_first_time = !std::exchange(ward->timed_out_, true);
    shutdown(ward->socket_, ward->phase_ == Phase::kReading && is_first_time ? SHUT_RD : SHUT_RDWR);
    if (is_first_time && (ward->phase_ == Phase::kReading || ward->phase_ == Phase::kWriting)) {
      metrics::CountEviction("stalled_call");
      Log(Level::kWarning, "cutting off a caller who is too slow", {{"reason", "stalled_call"}});
    }
  }
}

}  // namespace oncepay
