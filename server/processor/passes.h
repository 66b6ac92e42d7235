#pragma once

#include <string>

#include "base/periodic.h"
#include "postgres/pool.h"
#include "processor/processor.h"

namespace oncepay {

// Turns the processor's list of changes into hints, so that no webhook is needed. A lease on the
// stored cursor keeps it to one replica at a time, and each page commits with its cursor.
class Syncer {
 public:
  // `timeout` bounds the reading of one page.
  Syncer(Pool& pool, std::string name, Processor& processor, absl::Duration interval,
         absl::Duration timeout);
  ~Syncer() { abandon_ = true; }

 private:
  struct Place;

  absl::Status RunOnce();
  absl::Status Store(Session& session, const Place& place, const absl::StatusOr<Changes>& changes);

  Pool& pool_;
  const std::string name_;
  Processor& processor_;
  const absl::Duration interval_;
  const absl::Duration timeout_;
  std::atomic<bool> abandon_ = false;
  Periodic thread_;
};

// Has a pass begin within a second or two, whatever the interval.
absl::Status HurrySync(Session& session, std::string_view processor);

}  // namespace oncepay
