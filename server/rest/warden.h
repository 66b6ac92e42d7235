#pragma once

#include <list>

#include "absl/synchronization/mutex.h"
#include "base/periodic.h"

namespace oncepay {

// Holds each HTTP connection to its time, and all of them to limits::kHttpBytes, by shutting their
// sockets. Thread-safe.
class Warden {
 public:
  enum class Phase : uint8_t { kIdle, kReading, kWorking, kWriting, kClosing };

  // One connection, for as long as its socket is open.
  class Ward {
   public:
    Ward(Warden& warden, int socket);
    ~Ward();

    // Starts that phase's time, with no bytes held.
    void Enter(Phase phase);
    // May end the oldest transfers, this one among them.
    void Hold(size_t bytes);
    bool HasTimedOut() const;

   private:
    friend class Warden;
    Warden& warden_;
    const int socket_;
    std::list<Ward*>::iterator place_;
    Phase phase_ = Phase::kIdle;
    absl::Time since_ = absl::Now();
    size_t bytes_ = 0;
    bool timed_out_ = false;
  };

  Warden();

  bool IsDraining() const;
  // Closes connections as they fall idle, and all of them at `deadline`. Returns when none is left.
  void Drain(absl::Time deadline);

 private:
  void EndOverdue();

  mutable absl::Mutex mutex_;
  std::list<Ward*> wards_ ABSL_GUARDED_BY(mutex_);
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
  Periodic thread_;
};

}  // namespace oncepay
