#pragma once

// An attempt is one go at getting a payment's money, with one payment method at one account.

#include <optional>

#include "domain/operation.h"
#include "domain/resources.h"

namespace oncepay {

// What the processor says that an attempt or a refund now is. kFailed and kCanceled mean that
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
    // The processor has the operation, and will say later how it has ended.
    kReceived,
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
};
inline constexpr auto kOutcomeNames = std::to_array<std::string_view>(
    {"succeeded", "authorized", "failed", "canceled", "needs_payer", "waiting", "received"});

struct Attempt {
  enum class State : uint8_t { kOpen, kNeedsPayer, kHeld, kCaptured, kFailed, kCanceled };

  bool HasEnded() const { return state >= State::kCaptured; }
  bool IsDoing(OperationKind kind) const { return operation && operation->kind == kind; }

  std::string account;
  std::string payment_method;
  std::string customer;
  // The processor's id for it, once that is known.
  std::string reference;
  State state = State::kOpen;
  // Its charge, capture or cancel, until the final word on that.
  std::optional<Operation> operation;
};

// A payment's row holds its current attempt. The payment must not be PENDING.
Attempt CurrentAttempt(const pb::Payment& payment, const std::optional<Operation>& operation);
// What a payment's status is while this is its current attempt.
pb::PaymentStatus StatusOf(const Attempt& attempt);

// What the processor's word makes of an attempt; nothing if it is stale, or no news. `operation_id`
// is set if the word names the operation that it answers.
std::optional<Attempt> Observe(Attempt attempt, const Outcome& heard,
                               std::string_view operation_id);

// Whether an operation of this kind can be answered so.
bool CanEndAs(OperationKind kind, Outcome::State state);

}  // namespace oncepay
