// The table of payments to read again at their processor.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "domain/observe.h"
#include "payments/rows.h"

namespace oncepay {

// Rows store these numbers.
enum class Urgency : uint8_t { kPayerWaits = 0, kHinted = 1, kPlanned = 2 };

struct WantedLook {
  OwnedId payment;
  std::string processor;
  Urgency urgency;
  absl::Duration delay;
};

// Makes sure that a look at each begins after this commit, and by its delay if the rate allows.
absl::Status WantLooks(Session& session, const std::vector<WantedLook>& looks);
absl::Status WantLooksAtLapsedHolds(Session& session, std::string_view processor);

struct LeasedLook {
  OwnedId payment;
  std::string lease;
  int64_t attempt;
  PaymentRecords records;
  absl::StatusOr<Observation> result = absl::CancelledError("it was not made");
};

// Takes up to `count` that are due, of which no payer waits for `unhurried_count` at most.
absl::StatusOr<std::vector<LeasedLook>> LeaseLooks(Session& session, std::string_view processor,
                                                   int64_t count, int64_t unhurried_count,
                                                   absl::Duration duration);

// Takes in their results, and has those that failed back off. Safe to repeat.
absl::Status RecordLooks(Session& session, std::span<const LeasedLook> looks);

}  // namespace oncepay
