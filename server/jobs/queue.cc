#include "jobs/queue.h"

#include "absl/strings/str_cat.h"
#include "base/backoff.h"
#include "jobs/isolate.h"
#include "telemetry/log.h"

namespace oncepay {
namespace {

constexpr auto kUserOf = [](const auto& held) -> const std::string& { return held.job->user; };

std::vector<Job*> JobsIn(const auto& batch) {
  std::vector<Job*> jobs;
  jobs.reserve(batch.size());
  for (const auto& held : batch) jobs.push_back(held.job.get());
  return jobs;
}

}  // namespace

void JobQueue::Dispatch() {
  const absl::MutexLock lock(mutex_);
  DispatchLocked();
}

void JobQueue::DispatchLocked() {
  if (!is_recording_ && !to_record_.empty()) {
    is_recording_ = absl::Now() >= record_at_;
    if (is_recording_) {
      threads_.Submit([this] { Record(); });
    } else {
      call_at_(record_at_);
    }
  }
  if (is_beginning_) return;
  is_beginning_ = !to_load_.empty() || NextToClaimLocked() != shares_.end();
  if (is_beginning_) threads_.Submit([this] { Begin(); });
}

JobQueue::Shares::iterator JobQueue::NextToClaimLocked() {
  auto next = shares_.end();
  if (is_closed_ || places_taken_ == terms().capacity) return next;
  const absl::Time now = absl::Now();
  absl::Time call_at = absl::InfiniteFuture();
  for (auto entry = shares_.begin(); entry != shares_.end();) {
    Share& share = entry->second;
    if (share.claim_at > now) {
      call_at = std::min(call_at, share.claim_at);
    } else if (next == shares_.end() || share.claim_at < next->second.claim_at) {
      const Places places = kind_.PlacesOf(entry->first);
      if (RoomLocked(share, places).in_all > 0) next = entry;
      if (places.in_all == 0) share.claim_at = absl::InfiniteFuture();
      // That room grows with time.
      if (places.room == 0) call_at = std::min(call_at, now + absl::Milliseconds(10));
    }
    const bool is_idle = share.places_taken == 0 && share.claim_at == absl::InfiniteFuture();
    entry = is_idle ? shares_.erase(entry) : std::next(entry);
  }
  if (call_at != absl::InfiniteFuture()) call_at_(call_at);
  return next;
}

Claimer::Room JobQueue::RoomLocked(const Share& share, const Places& places) const {
  const size_t own = places.in_all - std::min(places.in_all, share.places_taken);
  const size_t free = is_closed_ ? 0 : std::min(own, terms().capacity - places_taken_);
  const size_t room = std::min(free, places.room);
  return {room, std::min(room, free - std::min(free, places.kept_for_awaited))};
}

void JobQueue::TakePlacesLocked(Share& share, int64_t count) {
  share.places_taken += count;
  places_taken_ += count;
}

void JobQueue::NoteDue(const std::string& account, absl::Time time) {
  const absl::MutexLock lock(mutex_);
  absl::Time& claim_at = shares_[account].claim_at;
  claim_at = std::min(claim_at, std::max(time, absl::Now()));
  DispatchLocked();
}

void JobQueue::NoteEarliest(absl::Time time) {
  const absl::MutexLock lock(mutex_);
  earliest_due_ = time;
}

bool JobQueue::Reserve(const std::string& account) {
  const absl::MutexLock lock(mutex_);
  Share& share = shares_[account];
  share.has_awaited_backlog =
      share.has_awaited_backlog || RoomLocked(share, kind_.PlacesOf(account)).in_all == 0;
  if (!share.has_awaited_backlog) TakePlacesLocked(share, 1);
  return !share.has_awaited_backlog;
}

void JobQueue::Accept(const std::vector<Job>& reserved,
                      absl::FunctionRef<bool(const Job&)> was_written) {
  const absl::MutexLock lock(mutex_);
  for (const Job& job : reserved) {
    if (was_written(job)) {
      to_load_.push_back({kind_.NewJob(job)});
    } else {
      TakePlacesLocked(shares_[job.account], -1);
    }
  }
  DispatchLocked();
}

void JobQueue::Begin() {
  mutex_.lock();
  Batch leased = std::exchange(to_load_, {});
  mutex_.unlock();
  LoadAndRun(std::move(leased));
  LoadAndRun(Claim());
  const absl::MutexLock lock(mutex_);
  is_beginning_ = false;
  DispatchLocked();
}

JobQueue::Batch JobQueue::Claim() {
  Batch claimed;
  const absl::MutexLock lock(mutex_);
  const auto next = NextToClaimLocked();
  if (next == shares_.end()) return claimed;
  // It stays in the map while this task is beginning.
  const std::string& account = next->first;
  Share& share = next->second;
  share.claim_at = absl::InfiniteFuture();
  const Places places = kind_.PlacesOf(account);
  Claimer::Room room = RoomLocked(share, places);
  // The other half stays open to reservations meanwhile.
  room.in_all = std::min(room.in_all, (places.in_all - share.places_taken + 1) / 2);
  room.for_unawaited = std::min(room.for_unawaited, room.in_all);
  // The margin is for jobs that were still being committed then.
  const absl::Time since = earliest_due_ - absl::Seconds(1);
  TakePlacesLocked(share, static_cast<int64_t>(room.in_all));
  mutex_.unlock();
  absl::StatusOr<std::vector<Job>> found =
      pool_.Use([&](Session& session) { return claimer_.Claim(session, account, room, since); });
  LogIfFailed(absl::StrCat("claim a job: ", terms().kind), found.status());
  mutex_.lock();
  const std::vector<Job> jobs = std::move(found).value_or(std::vector<Job>());
  TakePlacesLocked(share, std::ssize(jobs) - static_cast<int64_t>(room.in_all));
  share.has_awaited_backlog =
      std::cmp_equal(std::ranges::count(jobs, Priority::kAwaited, &Job::priority), room.in_all);
  if (!jobs.empty()) share.claim_at = std::min(share.claim_at, absl::Now());
  share.waits_for_place = room.for_unawaited == 0;
  for (const Job& job : jobs) claimed.push_back({kind_.NewJob(job)});
  return claimed;
}

void JobQueue::LoadAndRun(Batch batch) {
  std::ranges::stable_sort(batch, {}, kUserOf);
  TryOrIsolate(
      std::span(batch), kUserOf,
      [&](std::span<Held> some) {
        if (is_closed_) return absl::UnavailableError("the replica is stopping");
        return pool_.Use([&](Session& session) { return kind_.LoadAny(session, JobsIn(some)); });
      },
      [&](std::span<Held> some, const absl::Status& status) {
        LogIfFailed(absl::StrCat("load a job: ", terms().kind), status);
        is_starting_runs_ = true;
        for (Held& held : some) {
          if (status.ok()) {
            Run(std::move(held));
            continue;
          }
          held.job->GiveBack("it could not be read", absl::Seconds(is_closed_ ? 0 : 1));
          ToRecord({std::move(held.job), /*is_spoilt=*/true});
        }
        is_starting_runs_ = false;
        Dispatch();
      });
}

void JobQueue::Run(Held held) {
  Job& job = *held.job;
  job.End();
  Spawn(kind_.RunAny(job), [this, held = std::move(held)](const absl::Status& status) mutable {
    if (!status.ok()) {
      held.job->Fail(std::string(status.message()),
                     Backoff(held.job->tries, terms().longest_backoff));
    }
    ToRecord(std::move(held));
  });
}

void JobQueue::ToRecord(Held held) {
  const absl::MutexLock lock(mutex_);
  to_record_.push_back(std::move(held));
  if (!is_starting_runs_) DispatchLocked();
}

void JobQueue::Record() {
  mutex_.lock();
  Batch batch = std::exchange(to_record_, {});
  mutex_.unlock();
  std::ranges::stable_sort(batch, {}, kUserOf);
  // Apart, since what has spoilt the ones may still hold up the others.
  const auto sound = std::ranges::stable_partition(batch, &Held::is_spoilt);
  const absl::Time start = absl::Now();
  for (const std::span<Held> part : {std::span(batch.begin(), sound.begin()), std::span(sound)}) {
    TryOrIsolate(
        part, kUserOf, [&](std::span<Held> some) { return Commit(some); },
        [&](std::span<Held> some, const absl::Status& status) { Recorded(some, status, start); });
  }
  batch.clear();
  const absl::MutexLock lock(mutex_);
  is_recording_ = false;
  DispatchLocked();
}

absl::Status JobQueue::Commit(std::span<Held> batch) {
  for (const Held& held : batch) {
    if (is_closed_ && held.job->next == Job::Next::kGoOn)
      held.job->RunAgainIn(absl::ZeroDuration());
  }
  const absl::Duration patience = is_closed_ ? absl::Seconds(1) : limits::kDatabaseWait;
  return pool_.Use(absl::Now() + patience, [&](Session& session) {
    return session.Transact([&]() -> absl::Status {
      const std::vector<Job*> jobs = JobsIn(batch);
      if (!batch.front().is_spoilt) return kind_.RecordAny(session, jobs);
      ABSL_RETURN_IF_ERROR(kind_.Salvage(session, jobs));
      return FinishJobs(session, terms(), jobs);
    });
  });
}

void JobQueue::Recorded(std::span<Held> batch, const absl::Status& status, absl::Time start) {
  LogIfFailed(absl::StrCat("record a job: ", terms().kind), status);
  if (status.ok()) terms().on_commit();
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(mutex_);
  for (Held& held : batch) {
    Job& job = *held.job;
    if (status.ok() && job.was_held && job.next == Job::Next::kGoOn) {
      job.deadline = start + terms().timeout;
      to_load_.push_back(std::move(held));
    } else if (absl::IsUnavailable(status) && !is_closed_) {
      record_at_ = now + absl::Milliseconds(200);
      to_record_.push_back(std::move(held));
    } else if (!status.ok() && !held.is_spoilt && !is_closed_) {
      // It backs off, which frees its place. Its next try learns the same.
      job.Fail("its result could not be recorded", Backoff(job.tries, terms().longest_backoff));
      to_record_.push_back({std::move(held.job), /*is_spoilt=*/true});
    } else {
      Share& share = shares_[job.account];
      TakePlacesLocked(share, -1);
      if (job.next == Job::Next::kRest) share.claim_at = std::min(share.claim_at, now + job.delay);
      if (share.waits_for_place) share.claim_at = std::min(share.claim_at, now);
    }
  }
  DispatchLocked();
}

void JobQueue::Open() { is_closed_ = false; }

void JobQueue::Close() { is_closed_ = true; }

void JobQueue::AwaitEmpty() {
  const auto is_empty = [this] {
    mutex_.AssertHeld();
    return places_taken_ == 0 && !is_beginning_ && !is_recording_;
  };
  const absl::MutexLock lock(mutex_, absl::Condition(&is_empty));
}

}  // namespace oncepay
