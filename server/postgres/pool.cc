#include "postgres/pool.h"

#include <utility>

namespace oncepay {

Pool::Pool(Database database, size_t size)
    : database_(std::move(database)),
      size_(size),
      connector_(absl::InfiniteDuration(), [this] { ConnectIfWanted(); }),
      watchdog_(absl::Milliseconds(100), [this] { SeverOverdue(); }) {}

void Pool::Refuse(absl::Status refusal) {
  const absl::MutexLock lock(mutex_);
  refusal_ = std::move(refusal);
}

absl::Status Pool::CheckConnected(absl::Time deadline) {
  {
    const absl::MutexLock lock(mutex_);
    std::erase_if(idle_, [](const auto& session) { return !session->IsUsable(); });
    if (!idle_.empty() || !deadlines_.empty()) return absl::OkStatus();
  }
  return Use(deadline, [](Session&) { return absl::OkStatus(); });
}

absl::StatusOr<std::unique_ptr<Session>> Pool::Borrow(absl::Time deadline) {
  const absl::MutexLock lock(mutex_);
  ABSL_RETURN_IF_ERROR(refusal_);
  const int64_t failed_before = failed_connects_;
  while (absl::Now() < deadline) {
    while (!idle_.empty()) {
      std::unique_ptr<Session> session = std::move(idle_.back());
      idle_.pop_back();
      if (!session->IsUsable()) continue;
      deadlines_[session.get()] = deadline;
      return session;
    }
    // While sessions are out, the database may only be at its limit of connections.
    if (failed_connects_ != failed_before && !connect_error_.ok() && deadlines_.empty())
      return connect_error_;
    ++waiting_;
    connector_.Wake();
    changed_.WaitWithDeadline(&mutex_, deadline);
    --waiting_;
  }
  if (!connect_error_.ok()) return connect_error_;
  return absl::UnavailableError("timed out waiting for a database connection");
}

void Pool::Return(std::unique_ptr<Session> session) {
  const bool usable = session->IsUsable();
  if (session->HasMetFullDisk()) met_full_disk_ = true;
  const absl::MutexLock lock(mutex_);
  deadlines_.erase(session.get());
  if (usable) {
    idle_.push_back(std::move(session));
    changed_.Signal();
  } else {
    // Whatever broke this one has probably broken the others, and may have done so silently.
    idle_.clear();
    changed_.SignalAll();
  }
}

void Pool::ConnectIfWanted() {
  {
    const absl::MutexLock lock(mutex_);
    if (waiting_ <= idle_.size() || idle_.size() + deadlines_.size() >= size_) return;
  }
  absl::StatusOr<std::unique_ptr<Session>> session = Session::Connect(database_);
  const bool connected = session.ok();
  {
    const absl::MutexLock lock(mutex_);
    connect_error_ = session.status();
    if (connected) {
      idle_.push_back(*std::move(session));
    } else {
      ++failed_connects_;
    }
    changed_.SignalAll();
  }
  // Spares a database that is starting up a storm of connections.
  if (!connected) absl::SleepFor(absl::Milliseconds(50));
}

void Pool::SeverOverdue() {
  const absl::MutexLock lock(mutex_);
  for (const auto& [session, deadline] : deadlines_) {
    if (deadline <= absl::Now()) session->Sever();
  }
}

}  // namespace oncepay
