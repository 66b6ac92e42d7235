// Both ends of HTTP at the rates of a benchmark: one thread each, which does as little as it can.
#pragma once

#include <atomic>
#include <thread>

#include "support/load.h"

namespace oncepay::test {

// Single creates, on a connection for each call in flight. `Load::address` is ignored.
LoadResult GenerateOverHttp(const Load& load, int port);

// Answers every request with 204.
class Sink {
 public:
  Sink();
  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  int64_t requests() const { return requests_; }

 private:
  const int port_ = FreePort();
  std::atomic<int64_t> requests_ = 0;
  std::jthread thread_;
};

}  // namespace oncepay::test
