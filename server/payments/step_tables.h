// Steps as table parameters, for the statements that write them.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "domain/lifecycle.h"
#include "postgres/params.h"

namespace oncepay {

struct OwnedStep {
  OwnedStep(std::string owner, Step taken);

  std::string user;
  Step step;
  // As answers and events hold them. The second is set for a refund or a dispute.
  std::string resource;
  std::optional<std::string> related_payment;
};

using Steps = std::vector<const OwnedStep*>;

// Each table has a row for each step, in order.

// `@new_payments`: whole payments, with their events and the work that they owe.
void SetNewPayments(const Steps& steps, Params& params);
// `@changed_payments`: the columns that a step can change.
void SetChangedPayments(const Steps& steps, Params& params);
// `@steps`: the same for a payment's own steps, with their events and the work that they owe.
void SetPaymentSteps(const Steps& steps, Params& params);
// `@changed_refunds`, of steps that have one.
void SetChangedRefunds(const Steps& steps, Params& params);
// `@changed_disputes`, likewise.
void SetChangedDisputes(const Steps& steps, Params& params);
// `@owed_work`, of steps that owe some.
void SetOwedWork(const Steps& steps, Params& params);
// `@step_events`, of steps that have one.
void SetEvents(const Steps& steps, Params& params);

}  // namespace oncepay
