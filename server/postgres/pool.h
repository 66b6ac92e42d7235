#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "base/limits.h"
#include "base/periodic.h"
#include "postgres/session.h"

namespace oncepay {

// Lends out up to `size` sessions, and holds every use to a deadline. Thread-safe.
class Pool {
 public:
  Pool(std::string url, size_t size);

  // Returns what `work(Session&)` returns, a Status or StatusOr. UNAVAILABLE by `deadline` if
  // there is no session by then, or if the database has not answered.
  template <typename Work>
  auto Use(absl::Time deadline, Work&& work) -> std::invoke_result_t<Work, Session&> {
    ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Session> session, Borrow(deadline));
    auto result = std::forward<Work>(work)(*session);
    Return(std::move(session));
    return result;
  }

  template <typename Work>
  auto Use(Work&& work) {
    return Use(absl::Now() + limits::kDatabaseWait, std::forward<Work>(work));
  }

  // Session's own, for one statement.
  absl::Status Run(
      std::string_view sql, const Params& params = {},
      absl::FunctionRef<void(const Row&)> each = [](const Row&) {}) {
    return Use([&](Session& session) { return session.Run(sql, params, each); });
  }

 private:
  absl::StatusOr<std::unique_ptr<Session>> Borrow(absl::Time deadline);
  void Return(std::unique_ptr<Session> session);
  void ConnectIfWanted();
  void SeverOverdue();

  const std::string url_;
  const size_t size_;
  absl::Mutex mutex_;
  absl::CondVar changed_;
  std::vector<std::unique_ptr<Session>> idle_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<Session*, absl::Time> deadlines_ ABSL_GUARDED_BY(mutex_);
  size_t waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t failed_connects_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status connect_error_ ABSL_GUARDED_BY(mutex_);
  // libpq's calls block and have no deadline. So one thread connects on behalf of borrowers, who
  // can stop waiting, and another cuts the socket under a statement that takes too long.
  Periodic connector_;
  Periodic watchdog_;
};

}  // namespace oncepay
