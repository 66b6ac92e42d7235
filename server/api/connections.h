#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "base/address.h"

namespace oncepay {

// Accepts connections on gRPC's behalf, and keeps their number within a bound by closing those that
// have never authenticated, and then those that have been idle longest. Left to itself, gRPC would
// close healthy ones at random once its memory ran short. Thread-safe.
class Connections {
 public:
  ~Connections();

  // Returns the address with the port that was bound.
  absl::StatusOr<Address> Listen(Address address);
  // `serve` takes over each socket.
  void Start(std::function<void(int socket)> serve);
  void StopListening();

  // `peer` is as gRPC names it.
  void NoteAuthenticated(std::string_view peer);

 private:
  struct Open {
    // A duplicate, so that its number cannot be reused while it is listed here.
    int socket;
    bool authenticated = false;
    absl::Time last_used;
  };

  void Accept(int listener, const std::function<void(int)>& serve);
  void ForgetClosed() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Evict() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::vector<int> listeners_;
  size_t most_ = 0;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Open> open_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace oncepay
