#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "faults/history.h"

namespace oncepay::test {

// Callers that pay, renew, capture, cancel, refund and void. Two of them play each seeded story at
// once, against replicas picked at random, and retry whatever goes unanswered.
class Workload {
 public:
  Workload(std::vector<Api> replicas, uint64_t seed, History& history);
  // All stop together. One by one, the others would go on for minutes.
  ~Workload() {
    for (std::jthread& thread : threads_) thread.request_stop();
  }
  int64_t calls() const { return calls_; }

 private:
  class Caller;

  const std::vector<Api> replicas_;
  const uint64_t seed_;
  History& history_;
  std::atomic<int64_t> calls_ = 0;
  std::atomic<int64_t> turns_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace oncepay::test
