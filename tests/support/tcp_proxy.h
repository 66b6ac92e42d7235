#pragma once

#include <atomic>
#include <thread>

#include "absl/time/time.h"

namespace oncepay::test {

// Stands between a program and a loopback port, to break the network between them.
class TcpProxy {
 public:
  explicit TcpProxy(int target_port);

  int port() const { return port_; }
  // While stalled, connections stay open and nothing passes.
  void Stall(bool stalled) { stalled_ = stalled; }
  // Requests pass, and their answers wait.
  void HoldAnswers(bool held) { answers_held_ = held; }
  // Requests pass this much later, which adds as much to a round trip.
  void Delay(absl::Duration delay) { delay_microseconds_ = absl::ToInt64Microseconds(delay); }
  // Closes every connection, and returns once it has. New ones are accepted.
  void Cut();

 private:
  void Run(const std::stop_token& stop, int listener, int target_port);

  const int port_;
  std::atomic<bool> stalled_ = false;
  std::atomic<bool> answers_held_ = false;
  std::atomic<bool> cut_ = false;
  std::atomic<int64_t> delay_microseconds_ = 0;
  std::jthread thread_;
};

}  // namespace oncepay::test
