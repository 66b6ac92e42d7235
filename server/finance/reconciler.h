#pragma once

#include <string>

#include "finance/comparer.h"
#include "processor/passes.h"

namespace oncepay {

// Checks a period of the processor's statement against ours. Every step is harmless twice, so any
// number of these may run at once.
class Reconciler {
 public:
  // In this order: fetch the period's lines; fetch what each new payout is made of; find our own
  // payments whose money moved; compare every payment that any of those has touched.
  enum class Stage : uint8_t { kLines, kPayouts, kMovements, kComparisons, kDone };
  struct Position {
    Period period;
    Stage stage = Stage::kLines;
    // Within the stage.
    std::string cursor;
  };

  // `interval` is the time between passes, and the Comparer's patience.
  Reconciler(Pool& pool, const std::string& name, Processor& processor, absl::Duration interval)
      : pool_(pool),
        name_(name),
        processor_(processor),
        interval_(interval),
        comparer_(pool, name, processor, interval) {}

  absl::StatusOr<Position> Step(const Position& position, const Errand& errand);
  // For Passes. The first pass goes back to the making of the database, and each later one goes on
  // from the last.
  absl::StatusOr<Continuation> Continue(const Passes::Place& place, const Errand& errand);

  // How many payments and payouts could not be read at the processor. A later run tries them again.
  int64_t unread() const { return counts().unread + unread_payouts_; }
  const Comparer::Counts& counts() const { return comparer_.counts(); }

 private:
  // Whether our own book gives no reason to read the processor's.
  absl::StatusOr<bool> IsIdle(const Period& period);
  absl::StatusOr<Continuation> Take(const Position& position, const Errand& errand);
  absl::Status Store(Session& session, const std::vector<StatementLine>& lines) const;
  absl::StatusOr<Continuation> ItemizePayout(const std::string& after, const Errand& errand);

  Pool& pool_;
  const std::string name_;
  Processor& processor_;
  const absl::Duration interval_;
  Comparer comparer_;
  int64_t unread_payouts_ = 0;
};

}  // namespace oncepay
