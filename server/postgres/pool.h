#pragma once

#include <atomic>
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
  Pool(Database database, size_t size);

  const Database& database() const { return database_; }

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

  // As Use, but waits out locks: `work` is run again for as long as it is ABORTED.
  template <typename Work>
  auto Insist(absl::Time deadline, const Work& work) {
    while (true) {
      auto result = Use(deadline, work);
      if (!absl::IsAborted(StatusOf(result)) || absl::Now() + absl::Milliseconds(200) > deadline)
        return result;
      absl::SleepFor(absl::Milliseconds(10));
    }
  }

  template <typename Work>
  auto Insist(const Work& work) {
    return Insist(absl::Now() + limits::kDatabaseWait, work);
  }

  // Insists on a transaction.
  absl::Status Transact(absl::FunctionRef<absl::Status(Session&)> work) {
    return Insist(
        [&](Session& session) { return session.Transact([&] { return work(session); }); });
  }

  // Insists on one statement.
  absl::Status Run(
      std::string_view sql, const Params& params = {},
      absl::FunctionRef<void(const Row&)> each = [](const Row&) {}) {
    return Insist([&](Session& session) { return session.Run(sql, params, each); });
  }

  // Lends nothing while `refusal` is an error.
  void Refuse(absl::Status refusal);
  // Fails if it has no session, and cannot get one.
  absl::Status CheckConnected(absl::Time deadline);
  // Whether a statement has failed for lack of disk space since the last call.
  bool TakeFullDisk() { return met_full_disk_.exchange(false); }

 private:
  static absl::Status StatusOf(const absl::Status& status) { return status; }
  template <typename T>
  static absl::Status StatusOf(const absl::StatusOr<T>& result) {
    return result.status();
  }

  absl::StatusOr<std::unique_ptr<Session>> Borrow(absl::Time deadline);
  void Return(std::unique_ptr<Session> session);
  void ConnectIfWanted();
  void SeverOverdue();

  const Database database_;
  const size_t size_;
  std::atomic<bool> met_full_disk_ = false;
  absl::Mutex mutex_;
  absl::CondVar changed_;
  std::vector<std::unique_ptr<Session>> idle_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<Session*, absl::Time> deadlines_ ABSL_GUARDED_BY(mutex_);
  size_t waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t failed_connects_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status connect_error_ ABSL_GUARDED_BY(mutex_);
  absl::Status refusal_ ABSL_GUARDED_BY(mutex_);
  // libpq's calls block and have no deadline. So one thread connects on behalf of borrowers, who
  // can stop waiting, and another cuts the socket under a statement that takes too long.
  Periodic connector_;
  Periodic watchdog_;
};

}  // namespace oncepay
