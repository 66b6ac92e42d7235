#pragma once

#include <string>

#include "finance/comparer.h"
#include "processing/sync_jobs.h"

namespace oncepay {

// Checks a period of the processor's statement against ours. Every step is harmless twice, so any
// number of these may run at once.
class Reconciler {
 public:
  // In this order: fetch the period's lines; fetch what each new payout is made of; compare every
  // payment that those have touched, or whose money has moved by our own records.
  enum Stage : uint8_t { kLines, kPayouts, kComparisons, kDone };

  // `interval` is the time between passes, and the Comparer's patience.
  Reconciler(Pool& pool, const Processing& processing, AccountClient& account,
             absl::Duration interval)
      : pool_(pool),
        account_(account),
        interval_(interval),
        comparer_(pool, processing, account, interval) {}

  // The place after one more step.
  absl::StatusOr<SyncPlace> Step(SyncPlace place, absl::Time deadline);
  // For each account. Its first pass goes back to the making of the database or of the account, and
  // each later one goes on from the last.
  static Sync AsSync(Pool& pool, const Processing& processing, absl::Duration interval);

  // How many payments and payouts could not be read at the processor. A later run tries them again.
  int64_t unread() const { return counts().unread + unread_payouts_; }
  const Comparer::Counts& counts() const { return comparer_.counts(); }

 private:
  absl::StatusOr<bool> Continue(const SyncJob& job, SyncPlace& place);
  // Whether our own records give no reason to read the processor's.
  absl::StatusOr<bool> IsIdle();
  // Each of these moves the cursor on, and returns whether its stage has more.
  absl::StatusOr<bool> FetchLines(SyncPlace& place, absl::Time deadline);
  absl::StatusOr<bool> ItemizePayout(SyncCursor& after, absl::Time deadline);

  absl::Status Store(std::span<const StatementLine> lines) const;

  Pool& pool_;
  AccountClient& account_;
  const absl::Duration interval_;
  Comparer comparer_;
  int64_t unread_payouts_ = 0;
};

}  // namespace oncepay
