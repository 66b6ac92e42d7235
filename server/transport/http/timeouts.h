#pragma once

#include <list>

#include "absl/synchronization/mutex.h"
#include "base/periodic.h"

namespace oncepay {

// Holds each HTTP connection to its time, by shutting its socket. Thread-safe.
class Timeouts {
 public:
  enum class Phase : uint8_t { kIdle, kReading, kWorking, kWriting, kClosing };

  // One connection, for as long as its socket is open.
  class Timer {
   public:
    Timer(Timeouts& timeouts, int socket);
    ~Timer();

    // Starts that phase's time.
    void Enter(Phase phase);
    bool HasTimedOut() const;

   private:
    friend class Timeouts;
    Timeouts& timeouts_;
    const int socket_;
    std::list<Timer*>::iterator place_;
    Phase phase_ = Phase::kIdle;
    absl::Time since_ = absl::Now();
    bool timed_out_ = false;
  };

  Timeouts();

  bool IsDraining() const;
  // Closes connections as they fall idle, and all of them at `deadline`. Returns when none is left.
  void Drain(absl::Time deadline);

 private:
  void EndOverdue();

  mutable absl::Mutex mutex_;
  std::list<Timer*> timers_ ABSL_GUARDED_BY(mutex_);
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
  Periodic thread_;
};

}  // namespace oncepay
