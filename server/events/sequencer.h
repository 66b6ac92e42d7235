#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "base/call.h"
#include "base/periodic.h"
#include "postgres/pool.h"

namespace oncepay {

// Numbers pending events: at once for a user whose feed is being read, and once a second for the
// rest. Any number of replicas may do so, since each feed's head is locked meanwhile.
class Sequencer {
 public:
  // `on_numbered` is called once what was hurried has been numbered.
  Sequencer(Pool& pool, std::function<void()> on_numbered);

  void Hurry(std::string user);
  // Replies, by the caller's `give_up`, once its events up to that serial have their numbers.
  void Await(Caller caller, int64_t serial, absl::AnyInvocable<void(absl::Status)> reply);
  void Stop() { thread_.Stop(); }

 private:
  struct Waiter {
    Caller caller;
    int64_t serial;
    absl::AnyInvocable<void(absl::Status)> reply;
  };

  void Run();
  absl::Status NumberTheRest(Session& session);
  absl::Status Answer(Session& session);

  Pool& pool_;
  const std::function<void()> on_numbered_;
  absl::Mutex mutex_;
  absl::flat_hash_set<std::string> hurried_ ABSL_GUARDED_BY(mutex_);
  std::vector<Waiter> added_ ABSL_GUARDED_BY(mutex_);
  // These are only the thread's.
  std::vector<Waiter> waiters_;
  absl::Time next_round_;
  std::string last_user_;
  Periodic thread_;
};

// Numbers these users' pending events, up to a limit and except where a feed is locked. Returns
// whether it stopped at the limit.
absl::StatusOr<bool> NumberEvents(Session& session, const std::vector<std::string>& users);

}  // namespace oncepay
