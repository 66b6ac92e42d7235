#pragma once

#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "transport/grpc/server.h"

namespace oncepay {

// Ready while callers can get through and the database takes writes, until the drain begins.
class Readiness {
 public:
  explicit Readiness(RpcServer& server) : server_(server) {}

  // OK, or why the replica is not ready.
  absl::Status Get() const {
    const absl::MutexLock lock(mutex_);
    return status_;
  }
  void SetDatabase(absl::Status database) {
    database.Update(server_.CheckReachable());
    const absl::MutexLock lock(mutex_);
    if (!draining_) Set(std::move(database));
    if (!checked_.HasBeenNotified()) checked_.Notify();
  }
  void Drain() {
    const absl::MutexLock lock(mutex_);
    draining_ = true;
    Set(absl::UnavailableError("the replica is draining"));
  }
  void AwaitFirstCheck() const { checked_.WaitForNotification(); }

 private:
  void Set(absl::Status status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (status.ok() != status_.ok()) server_.SetReady(status.ok());
    status_ = std::move(status);
  }

  RpcServer& server_;
  mutable absl::Mutex mutex_;
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status status_ ABSL_GUARDED_BY(mutex_) = absl::UnavailableError("the replica is starting");
  absl::Notification checked_;
};

}  // namespace oncepay
