#pragma once

#include <string>
#include <vector>

#include "payments/rows.h"
#include "postgres/pool.h"
#include "processing/sync_jobs.h"

namespace oncepay {

// The payments that are still wanted after a round at these accounts.
struct Uncompared {
  int64_t elsewhere = 0;
  int64_t awaiting_payout = 0;
};
absl::StatusOr<Uncompared> CountUncompared(Pool& pool,
                                           const std::vector<AccountDirectory::Client>& checked);

// Compares the payments that are wanted with their stored lines. Where the two differ, it reads the
// payment and its lines at the processor, and mends what it can. Only what is then twice the same
// becomes a discrepancy, so money that is moving meanwhile raises none.
class Comparer {
 public:
  // A difference in a payment that has changed within `patience` waits for a later round.
  Comparer(Pool& pool, const Processing& processing, AccountClient& account,
           absl::Duration patience)
      : pool_(pool), processing_(processing), account_(account), patience_(patience) {}

  // The next part of those that are wanted, with their records.
  absl::StatusOr<std::vector<std::pair<OwnedId, PaymentRecords>>> NextWanted(
      const SyncCursor& after);
  // One part of a round. Returns whether more follow.
  absl::StatusOr<bool> Step(SyncCursor& cursor, absl::Time deadline);

  struct Counts {
    int64_t compared = 0;

    // At the processor. They stay wanted.
    int64_t unread = 0;
  };
  const Counts& counts() const { return counts_; }

 private:
  void NoteUnread(const OwnedId& payment, const absl::Status& cause);
  absl::StatusOr<PaymentRecords> ReadRecordsOf(const OwnedId& payment);
  absl::Status Mend(const OwnedId& payment, absl::Time deadline);
  absl::StatusOr<std::vector<Discrepancy>> CompareAnew(const OwnedId& payment, absl::Time deadline);
  absl::StatusOr<std::vector<Discrepancy>> Verify(const OwnedId& payment, absl::Time deadline);

  Pool& pool_;
  const Processing& processing_;
  AccountClient& account_;
  const absl::Duration patience_;
  Counts counts_;
};

}  // namespace oncepay
