#pragma once

#include <atomic>
#include <thread>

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
  // Closes every connection, and returns once it has. New ones are accepted.
  void Cut();

 private:
  void Run(const std::stop_token& stop, int listener, int target_port);

  const int port_;
  std::atomic<bool> stalled_ = false;
  std::atomic<bool> answers_held_ = false;
  std::atomic<bool> cut_ = false;
  std::jthread thread_;
};

}  // namespace oncepay::test
