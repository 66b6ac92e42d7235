// The one way in for the processor's word, whoever has heard it. It is pure. Each resource only
// moves forward, so what is repeated, late or out of order changes nothing.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/attempt.h"
#include "domain/transition.h"

namespace oncepay {

struct SeenRefund {
  Outcome outcome;
  // Ours, if the processor has been told it.
  std::string id;
  int64_t amount = 0;
};

// Any part of what the processor holds for one payment. Refunds and disputes count only together
// with, or after, the word that it has succeeded.
struct Observation {
  std::optional<Outcome> payment;
  std::vector<SeenRefund> refunds;
  // With no id, payment or time of ours.
  std::vector<pb::Dispute> disputes;
  // Of the operation that `payment` answers, if it names one.
  std::string operation_id;
};

// What we hold for one payment.
struct PaymentRecords {
  pb::Payment payment;
  // The payment's own.
  std::optional<Operation> operation;
  // All of them, if any is observed.
  std::vector<pb::Refund> refunds;
  std::vector<pb::Dispute> disputes;
};

// Something that only a person can mend.
struct Discrepancy {
  std::string kind;
  std::string processor_reference;
  // Both are negative for money that leaves the account.
  int64_t processor_amount = 0;
  int64_t expected_amount = 0;
  // When the money moved, or should have, if that is known.
  absl::Time time = absl::InfiniteFuture();
};

struct Findings {
  std::vector<Transition> transitions;
  std::vector<Discrepancy> discrepancies;
  // It has refunds or disputes that must wait for the word that the payment has succeeded.
  bool is_early = false;
};

// Brings `records` up to date, and says how. INTERNAL if an answer cannot be its operation's.
absl::StatusOr<Findings> Observe(PaymentRecords& records, const Observation& observation);

// The observation that an operation has ended, or been accepted, so.
Observation AnswerTo(const Operation& operation, const Outcome& outcome);

// For a charge whose time is over, once nothing can charge it.
Outcome ChargeTimedOut();

// Whether it is a chargeback that is open or lost.
bool HoldsMoney(const pb::Dispute& dispute);

// How long until the payment should be read again even if no notification comes; nothing if never.
std::optional<absl::Duration> NextPoll(const PaymentRecords& records, absl::Time now);

}  // namespace oncepay
