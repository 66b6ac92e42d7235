#pragma once

#include <atomic>
#include <utility>

#include "base/call.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/thread_pool.h"
#include "postgres/pool.h"

namespace oncepay {

// Runs reads for gRPC handlers, which must not block.
class Readers {
 public:
  Readers(Pool& pool, int threads) : pool_(pool), threads_(threads) {}

  // Replies with `read(Session&)`, a StatusOr<T>.
  template <typename T, typename Read>
  void Submit(const Caller& caller, Read read, Reply<T> reply) {
    if (++queued_ > limits::kQueuedReads) {
      --queued_;
      return reply(Overloaded());
    }
    threads_.Submit([this, deadline = caller.deadline, give_up = caller.give_up,
                     read = std::move(read), reply = std::move(reply)]() mutable {
      --queued_;
      if (absl::Now() >= deadline) return reply(DeadlinePassed());
      reply(pool_.Insist(give_up, read));
    });
  }

 private:
  Pool& pool_;
  std::atomic<size_t> queued_ = 0;
  ThreadPool threads_;
};

}  // namespace oncepay
