// The one way in for the processor's word, whoever has heard it. It is pure. Each resource only
// moves forward, so what is repeated, late or out of order changes nothing.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "domain/transition.h"

namespace oncepay {

// What the processor says that a payment or a refund now is. kFailed and kCanceled mean that
// nothing can charge it any more.
struct Outcome {
  enum class State : uint8_t {
    kSucceeded,
    kAuthorized,
    kFailed,
    kCanceled,
    // Waiting, as expected: for the payer; for a bank.
    kNeedsPayer,
    kWaiting,
  };
  State state;
  // Of a succeeded payment.
  int64_t captured_amount = 0;
  std::string failure_code;
  std::string processor_reference;
  std::string failure_message;
  // For kNeedsPayer.
  std::string redirect_url;
  // Of that, or of a hold.
  std::optional<absl::Time> expire_time;
  // The adapter expects to have more to say after this long.
  std::optional<absl::Duration> look_again;
};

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
  // `payment` answers the operation that it owes, and so is not older than that.
  bool is_answer = false;
};

// What we hold for one payment.
struct PaymentRecords {
  pb::Payment payment;
  // What the payment itself owes.
  std::optional<OperationKind> owed;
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
  // Each ends the operation that its payment or refund owed.
  std::vector<Transition> transitions;
  std::vector<Discrepancy> discrepancies;
};

// Brings `records` up to date, and says how. INTERNAL if an answer cannot be its operation's.
absl::StatusOr<Findings> Observe(PaymentRecords& records, const Observation& observation);

// For a charge whose time is over, once nothing can charge it.
Outcome ChargeTimedOut();

// Whether it is a chargeback that is open or lost.
bool HoldsMoney(const pb::Dispute& dispute);

// Whether an operation of this kind can end so.
bool CanEndAs(OperationKind kind, Outcome::State state);

// How long until the payment should be read again even if no hint comes; nothing if never.
std::optional<absl::Duration> NextLook(const PaymentRecords& records, absl::Time now);

}  // namespace oncepay
