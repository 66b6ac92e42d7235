#include "postgres/lookout.h"

#include <iterator>
#include <utility>

#include "base/errors.h"

namespace oncepay {

Lookout::Lookout(Pool& pool, std::string_view sql, std::function<void(const Row&)> on_other_row)
    : pool_(pool),
      sql_(sql),
      on_other_row_(std::move(on_other_row)),
      thread_(absl::Milliseconds(100), [this] { Look(); }) {}

void Lookout::Add(Wait wait) {
  const absl::MutexLock lock(mutex_);
  added_.push_back(std::move(wait));
  // The change may have come since the caller last read.
  thread_.Wake();
}

void Lookout::Drain() {
  const absl::MutexLock lock(mutex_);
  draining_ = true;
  thread_.Wake();
}

void Lookout::Look() {
  bool draining = false;
  {
    const absl::MutexLock lock(mutex_);
    std::ranges::move(std::exchange(added_, {}), std::back_inserter(waits_));
    draining = draining_;
  }
  has_waits_ = !waits_.empty();
  if (waits_.empty()) return;

  // A user's watches mostly wait for the same thing.
  using Subject = std::pair<std::string_view, std::string_view>;
  std::vector<Subject> subjects;
  std::vector<size_t> subject_of_wait;
  absl::flat_hash_map<Subject, size_t> indexes;
  for (const Wait& wait : waits_) {
    const auto [entry, is_new] = indexes.try_emplace({wait.user, wait.subject}, subjects.size());
    if (is_new) subjects.push_back(entry->first);
    subject_of_wait.push_back(entry->second);
  }
  std::vector<bool> changed(subjects.size());
  const auto look = [&](Session& session) {
    return session.Run(sql_,
                       Params().SetTable("waits", subjects, Column("user_id", &Subject::first),
                                         Column("subject", &Subject::second)),
                       [&](const Row& row) {
                         if (!row.TextOrNull("position")) return on_other_row_(row);
                         changed[row.Index(changed.size())] = true;
                       });
  };
  absl::Status status = draining ? Draining() : pool_.Use(look);
  // A locked table has not changed yet.
  if (absl::IsAborted(status)) status = absl::OkStatus();
  const absl::Time now = absl::Now();
  size_t position = 0;
  for (Wait& wait : std::exchange(waits_, {})) {
    const bool has_changed = changed[subject_of_wait[position++]];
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
  // A look costs in proportion to the waits, and a busy replica would ask for one at every commit.
  absl::SleepFor(absl::Microseconds(20) * static_cast<int64_t>(waits_.size()));
}

}  // namespace oncepay
