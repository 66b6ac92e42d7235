#pragma once

#include <functional>
#include <string>

#include "accounts/proof.h"
#include "base/periodic.h"
#include "postgres/pool.h"
#include "processor/processor.h"

namespace oncepay {

// Goes through one of a processor's lists, again and again, a step at a time. A lease on the stored
// cursor keeps it to one replica, and another goes on from the last step that was recorded.
class Passes {
 public:
  struct Options {
    // Of the cursor's row.
    std::string name;
    // From the start of one pass to the start of the next.
    absl::Duration interval;
    // Of one step.
    absl::Duration timeout;
    // Is told how long a pass has been overdue.
    void (*set_lag)(absl::Duration);
  };
  struct Place {
    // By the database's clock.
    absl::Time now;
    // When the last whole pass began.
    absl::Time synced_at;
    // Empty at first.
    std::string cursor;
  };
  // It may be repeated, so it must be harmless twice.
  using Step = std::function<absl::StatusOr<Continuation>(const Place&, const Errand&)>;

  Passes(Pool& pool, const Proof& proof, Options options, Step step);
  ~Passes() { abandon_ = true; }

 private:
  absl::Status RunOnce();
  absl::Status Advance(const Place& place, int64_t lease, const absl::StatusOr<Continuation>& rest);

  Pool& pool_;
  const Proof& proof_;
  const Options options_;
  const Step step_;
  std::atomic<bool> abandon_ = false;
  Periodic thread_;
};

// Has a pass begin within a second or two, whatever the interval.
absl::Status HurryPass(Session& session, std::string_view name);

}  // namespace oncepay
