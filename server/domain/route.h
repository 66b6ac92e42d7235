#pragma once

// Fail-over: for a payment that authorizes first, whether to choose an attempt, try the next way to
// pay, release, or wait. It is pure. A capture is only ever owed by the transition that chooses, or
// after it, so none is sent before its choice has been committed.

#include <vector>

#include "domain/attempt.h"
#include "domain/routing.h"

namespace oncepay {

// Something that a processor has said of one attempt, or of the refund of one that is abandoned.
struct AttemptWord {
  int index = 0;
  Outcome outcome;
  // Of the operation that it answers, if it names one.
  std::string operation_id;
  bool is_of_refund = false;
};

// What follows from the time, and then from what was `heard`, if anything. `open` are the
// operations of the payment's attempts. The payment authorizes first, or else MayMovePage.
Transition Route(pb::Payment payment, const Operations& open,
                 const std::optional<AttemptWord>& heard, const Routing& routing, absl::Time now,
                 std::vector<Discrepancy>& found);

// Begins the first attempt. The payment's `fallbacks` must be all of its ways to pay.
void StartRoute(Transition& transition, const Routing& routing, absl::Duration timeout);

Operation ChargeAt(const AccountTerms& account, const pb::Payment& payment, absl::Duration timeout);

// Its page was made in time, so nothing is due until the inbox brings the URL and the payer's time.
bool AwaitsUrlOfPage(const pb::Payment& payment);
// Whether its only attempt has yet to make a hosted page that another account could make.
bool MayMovePage(const pb::Payment& payment);
// Its hosted page has been abandoned, and the processor has a moment to close it.
bool IsClosing(const pb::Payment& payment);

// Ends a payment that is undecided, with no word from any processor. One with a hosted page first
// waits a little for that to be closed.
Transition CancelUndecided(pb::Payment payment, const Operations& open, const Routing& routing);

}  // namespace oncepay
