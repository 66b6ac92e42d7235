// Transitions as table parameters, for the statements that write them.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "domain/lifecycle.h"
#include "postgres/params.h"

namespace oncepay {

struct OwnedTransition {
  OwnedTransition(std::string owner, Transition taken);

  std::string user;
  Transition transition;
  // As answers and events hold them. The second is set for a refund or a dispute.
  std::string resource;
  std::optional<std::string> related_payment;
};

using Transitions = std::vector<const OwnedTransition*>;

// Each table has a row for each transition, in order.

// `@new_payments`: whole payments, with their events and the work that they owe.
void SetNewPayments(const Transitions& transitions, Params& params);
// `@changed_payments`: the columns that a transition can change.
void SetChangedPayments(const Transitions& transitions, Params& params);
// `@transitions`: the same for a payment's own transitions, with their events and the work that
// they owe.
void SetPaymentSteps(const Transitions& transitions, Params& params);
// `@changed_refunds`, of transitions that have one.
void SetChangedRefunds(const Transitions& transitions, Params& params);
// `@changed_disputes`, likewise.
void SetChangedDisputes(const Transitions& transitions, Params& params);
// `@owed_work`, of transitions that owe some.
void SetOwedWork(const Transitions& transitions, Params& params);
// `@step_events`, of transitions that have one.
void SetEvents(const Transitions& transitions, Params& params);

}  // namespace oncepay
