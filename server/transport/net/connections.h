#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "base/address.h"

namespace oncepay {

// Accepts connections on a transport's behalf, and keeps their number and memory in bounds by
// closing those that have never authenticated, and then the idlest of the user who has most. Left
// to itself, gRPC would close healthy ones at random once its memory ran short. Thread-safe.
class Connections {
 public:
  // Takes over a socket, and shuts it down before closing it. `peer` is as gRPC names it.
  using Serve = std::function<void(int socket, const std::string& peer)>;

  // Fewer, if the process may not open enough files.
  explicit Connections(size_t most, bool is_counted = true);
  ~Connections();

  // Returns the address with the port that was bound.
  absl::StatusOr<Address> Listen(Address address, std::string_view flag);
  void Start(Serve serve);
  void StopListening();

  void NoteAuthenticated(std::string_view peer, std::string_view user);

 private:
  struct Open {
    // A duplicate, so that its number cannot be reused while it is listed here.
    int socket;
    // A hash, once it has authenticated.
    std::optional<size_t> user;
    absl::Time last_used;
  };

  using Entry = absl::flat_hash_map<std::string, Open>::iterator;

  void Accept(int listener, const Serve& serve);
  void ForgetClosed() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Evict(std::string_view why) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // False if there are too few connections to matter.
  bool ShedIfMemoryIsShort();
  void Close(Entry victim, std::string_view why) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::vector<int> listeners_;
  const size_t most_;
  const bool is_counted_;
  int64_t counted_ = 0;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Open> open_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace oncepay
