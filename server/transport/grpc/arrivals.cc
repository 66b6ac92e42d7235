#include "transport/grpc/arrivals.h"

#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/limits.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace oncepay {

Arrivals::Arrivals() : thread_(absl::Seconds(1), [this] { RefuseExcess(); }) {}

void Arrivals::Add(Entry& entry) {
  entry.since_ = absl::Now();
  {
    const absl::MutexLock lock(mutex_);
    entry.place_ = entries_.insert(entries_.end(), &entry);
    if (entries_.size() <= limits::kArrivingCalls) return;
  }
  RefuseExcess();
}

bool Arrivals::Remove(Entry& entry) {
  const absl::MutexLock lock(mutex_);
  if (!entry.place_) return false;
  entries_.erase(*entry.place_);
  return true;
}

void Arrivals::RefuseExcess() {
  const absl::Time too_old = absl::Now() - limits::kLongestArrival;
  while (true) {
    Entry* oldest = nullptr;
    {
      const absl::MutexLock lock(mutex_);
      if (entries_.empty()) return;
      oldest = entries_.front();
      if (entries_.size() <= limits::kArrivingCalls && oldest->since_ > too_old) return;
      oldest->place_.reset();
      entries_.pop_front();
    }
    metrics::CountEviction("stalled_call");
    Log(Level::kWarning, "ending a call whose request has not come");
    oldest->Refuse(Overloaded());
  }
}

}  // namespace oncepay
