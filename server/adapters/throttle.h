#pragma once

#include <deque>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "http/client.h"

namespace oncepay {

// Requests a second, from all replicas together.
struct RateLimits {
  double in_all;
  double for_an_endpoint;
};

// Spaces out this replica's requests, so that all replicas together keep to a rate. A refusal
// lowers that to just under what got through, and it then climbs back: slowly at first, and in
// full within half a minute. Thread-safe.
class Throttle {
 public:
  // A checkout goes first. A read has places of its own, and so takes no room from operations.
  enum class Rank : uint8_t { kCheckout, kBulk, kRead };

  struct Slowdown {
    // A second, from all replicas together.
    double rate = 0;
    absl::Time at = absl::UnixEpoch();
  };

  explicit Throttle(RateLimits limits)
      : most_(limits.in_all), most_for_an_endpoint_(limits.for_an_endpoint) {}

  // Waits until a request may be sent. False at the deadline, or once `timers` is closed.
  Task<bool> AwaitTurn(HttpClient& timers, Rank rank, std::string endpoint, absl::Time deadline);
  // Takes the turn, or else says when to ask again.
  std::optional<absl::Time> TakeTurn(Rank rank, const std::string& endpoint, absl::Time now);
  void NoteRefusal(absl::Time now);
  // How many more operations would soon get their turn. None until the other replicas are known.
  size_t Room(absl::Time now) const;
  // For this replica, a second.
  double Rate(absl::Time now) const;

  Slowdown own_slowdown() const;
  // One for each of the other replicas.
  void SetOthers(std::vector<Slowdown> others);

 private:
  double TotalRate(absl::Time now) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  double Replicas() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const double most_;
  const double most_for_an_endpoint_;
  mutable absl::Mutex mutex_;
  Slowdown own_ ABSL_GUARDED_BY(mutex_);
  std::optional<std::vector<Slowdown>> others_ ABSL_GUARDED_BY(mutex_);
  absl::Time next_turn_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, absl::Time> next_turn_at_ ABSL_GUARDED_BY(mutex_);
  // By rank.
  std::array<std::atomic<int>, 3> waiting_{};
  // When the last second's requests were sent, less one for each refusal.
  std::deque<absl::Time> accepted_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace oncepay
