#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/call.h"
#include "base/periodic.h"
#include "base/thread_pool.h"
#include "postgres/pool.h"

namespace oncepay {

// Runs reads for gRPC handlers, which must not block. Users take turns, and one thread is always
// left for another user.
class Readers {
 public:
  Readers(Pool& pool, int threads);

  // Replies with `read(Session&)`, a StatusOr<T>, by the caller's `give_up` time.
  template <typename T, typename Read>
  void Submit(const Caller& caller, Read read, Reply<T> reply) {
    Add({caller, [this, give_up = caller.give_up, read = std::move(read),
                  reply = std::move(reply)](const absl::Status& refusal) mutable {
           refusal.ok() ? reply(pool_.Insist(give_up, read)) : reply(refusal);
         }});
  }

 private:
  struct Queued {
    Caller caller;
    // Reads, or else passes on the error.
    absl::AnyInvocable<void(const absl::Status&)> run;
  };
  struct Share {
    std::deque<Queued> waiting;
    int running = 0;
  };

  void Add(Queued read);
  void Work();
  std::optional<Queued> Next() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RefuseOverdue();

  Pool& pool_;
  const int threads_for_a_user_;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Share> shares_ ABSL_GUARDED_BY(mutex_);
  // The users that have a read waiting, each once.
  std::deque<std::string> turns_ ABSL_GUARDED_BY(mutex_);
  size_t waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  ThreadPool threads_;
  Periodic watchdog_;
};

}  // namespace oncepay
