#include "postgres/waiters.h"

#include <iterator>
#include <utility>

#include "base/errors.h"

namespace oncepay {

Waiters::Waiters(Pool& pool, std::string_view sql, std::function<void(const Row&)> on_other_row)
    : pool_(pool),
      sql_(sql),
      on_other_row_(std::move(on_other_row)),
      thread_(absl::Milliseconds(100), [this] { Check(); }) {}

void Waiters::Add(Wait wait) {
  const absl::MutexLock lock(mutex_);
  added_.push_back(std::move(wait));
  // The change may have come since the caller last read.
  thread_.Wake();
}

void Waiters::Drain() {
  const absl::MutexLock lock(mutex_);
  draining_ = true;
  thread_.Wake();
}

void Waiters::Check() {
  bool draining = false;
  {
    const absl::MutexLock lock(mutex_);
    std::ranges::move(std::exchange(added_, {}), std::back_inserter(waits_));
    draining = draining_;
  }
  has_waits_ = !waits_.empty();
  if (waits_.empty()) return;

  // A user's watches mostly wait for the same thing.
  using Subject = std::tuple<std::string_view, std::string_view, std::string_view>;
  absl::flat_hash_map<Subject, size_t> indexes;
  std::vector<std::vector<size_t>> groups;
  for (size_t i = 0; i < waits_.size(); ++i) {
    const Wait& wait = waits_[i];
    const auto [entry, is_new] =
        indexes.try_emplace({wait.user, wait.subject, wait.goal}, groups.size());
    (is_new ? groups.emplace_back() : groups[entry->second]).push_back(i);
  }
  const auto column = [&](std::string_view name, auto field) {
    return Column(name, [this, field](const std::vector<size_t>& group) -> std::string_view {
      return waits_[group.front()].*field;
    });
  };
  const absl::Time start = absl::Now();
  std::vector<bool> changed(waits_.size());
  const auto check = [&](Session& session) {
    return session.Run(
        sql_,
        Params().SetTable("waits", groups, column("user_id", &Wait::user),
                          column("subject", &Wait::subject), column("goal", &Wait::goal)),
        [&](const Row& row) {
          if (!row.TextOrNull("position")) return on_other_row_(row);
          for (const size_t i : groups[row.Index(groups.size())]) {
            changed[i] = true;
            if (waits_[i].read) waits_[i].read(row);
          }
        });
  };
  absl::Status status = draining ? Draining() : pool_.Use(check);
  // A locked table has not changed yet.
  if (absl::IsAborted(status)) status = absl::OkStatus();
  const absl::Time now = absl::Now();
  size_t position = 0;
  for (Wait& wait : std::exchange(waits_, {})) {
    const bool has_changed = changed[position++];
    if (!status.ok()) {
      wait.reply(status);
    } else if (wait.is_cancelled()) {
      wait.reply(Cancelled());
    } else if (has_changed || now >= wait.until) {
      wait.reply(has_changed);
    } else {
      waits_.push_back(std::move(wait));
    }
  }
  // A check costs in proportion to the waits, and a busy replica would ask for one at every commit.
  // On Citus it also visits every shard.
  absl::SleepFor(std::max(absl::Microseconds(20) * static_cast<int64_t>(waits_.size()),
                          std::min(now - start - absl::Milliseconds(5), absl::Milliseconds(100))));
}

}  // namespace oncepay
