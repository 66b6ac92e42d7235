// The one way in for the processor's word, whoever has heard it. It is pure. Each resource only
// moves forward, so what is repeated, late or out of order changes nothing.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/attempt.h"
#include "domain/routing.h"

namespace oncepay {

inline constexpr std::string_view kUnnamedRefund = "?";

struct SeenRefund {
  Outcome outcome;
  // Ours, if the processor has been told it. kUnnamedRefund if the word cannot tell whose it is.
  std::string id;
  int64_t amount = 0;
};

// Any part of what the processor holds for one attempt. Refunds and disputes count only together
// with, or after, the word that it has succeeded.
struct Observation {
  std::optional<Outcome> payment;
  std::vector<SeenRefund> refunds;
  // With no id, payment or time of ours.
  std::vector<pb::Dispute> disputes;
  // Of the operation that `payment` answers, if it names one.
  std::string operation_id;
  // Empty: the payment's current attempt.
  std::string attempt_id;
};

inline int IndexIn(const pb::Payment& payment, const Observation& observation) {
  return observation.attempt_id.empty() ? CurrentIndex(payment)
                                        : IndexOfAttempt(observation.attempt_id);
}

// What we hold for one payment.
struct PaymentRecords {
  pb::Payment payment;
  // Of its attempts.
  Operations operations;
  // All of them, if any is observed.
  std::vector<pb::Refund> refunds;
  std::vector<pb::Dispute> disputes;
};

// A method that the processor has kept for a payment that asked it to.
struct KeptMethod {
  // It is of no use to anybody, and must be removed there.
  bool is_deleted() const { return shown.payer().empty(); }

  pb::SavedMethod shown;
  std::string customer;
  std::string token;
  // Only while it is being saved: about when the payer's card was approved.
  absl::Time approve_time;
};

struct Findings {
  std::vector<Transition> transitions;
  std::vector<Discrepancy> discrepancies;
  std::optional<KeptMethod> kept;
  // It makes sense only after another word, as a refund does after its charge's success.
  bool is_early = false;
};

// Brings `records` up to date, and says how. INTERNAL if an answer cannot be its operation's. One
// that is empty only routes a payment that is undecided.
absl::StatusOr<Findings> Observe(PaymentRecords& records, const Observation& observation,
                                 const Routing& routing, absl::Time now);

// The observation that an operation has ended, or been accepted, so.
Observation AnswerTo(const Operation& operation, const Outcome& outcome);

// Whether it is a chargeback that is open or lost.
bool HoldsMoney(const pb::Dispute& dispute);

// How long until the payment should be read again even if no notification comes; nothing if never.
std::optional<absl::Duration> NextPoll(const PaymentRecords& records, absl::Time now);

}  // namespace oncepay
