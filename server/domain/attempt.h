#pragma once

// An attempt is one go at getting a payment's money, with one payment method at one account.

#include <optional>

#include "domain/transition.h"

namespace oncepay {

// What an attempt was paid with, as far as the processor says.
struct SeenMethod {
  std::string token;
  // Set only if the processor keeps the method for later, under this customer.
  std::string customer;
  pb::MethodSummary summary;
};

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
    // The money of a capture that had succeeded has not arrived.
    kCaptureFailed,
    // It says nothing but `method`.
    kSaved,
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
  // Of a failed attempt.
  pb::FailureAdvice advice = pb::FAILURE_ADVICE_UNSPECIFIED;
  // The card's issuer has asked for a pause, so no fallback follows.
  bool must_wait = false;
  // For kReceived: the processor's id for the operation, by which a later word may name it.
  std::string receipt;
  // The processor's id for a hosted page that it has just made.
  std::string page;
  SeenMethod method;
};
inline constexpr auto kOutcomeNames =
    std::to_array<std::string_view>({"succeeded", "authorized", "failed", "canceled", "needs_payer",
                                     "waiting", "received", "capture_failed", "saved"});

// For a charge whose time is over, once nothing can charge it.
Outcome ChargeTimedOut();
Outcome PayerTimedOut(const pb::Payment& payment);
// The code of a decline that comes unasked, and does not say why. It leaves a hosted page open.
inline constexpr std::string_view kBareDecline = "refused";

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
inline constexpr std::string_view kChargedAfterFailure = "charged_after_failure";

struct Attempt {
  enum class State : uint8_t { kOpen, kNeedsPayer, kHeld, kCaptured, kFailed, kCanceled };

  bool HasEnded() const { return state >= State::kCaptured; }
  bool IsDoing(OperationKind kind) const { return operation && operation->kind == kind; }

  std::string id;
  // The processor's id for it, once that is known.
  std::string reference;
  State state = State::kOpen;
  // Its charge, capture or cancel, until the final word on that.
  std::optional<Operation> operation;
};

// The first has its payment's id, and each later one that and its number, as in "pay_0a1b.2".
std::string AttemptId(const pb::Payment& payment, int index);
int IndexOfAttempt(std::string_view attempt_id);
inline std::string PaymentIdOf(std::string_view attempt_id) {
  return std::string(attempt_id.substr(0, attempt_id.find('.')));
}

// Whether it authorizes first, and has neither chosen an attempt nor ended.
bool IsUndecided(const pb::Payment& payment);
// Whether the payer's time is over.
inline bool IsOverdue(const pb::Payment& payment) {
  return payment.has_next_action() && ToTime(payment.next_action().expire_time()) <= absl::Now();
}
// As far as we know. Its id is stored before it has a URL, and stays when it is closed.
inline bool HasUnpaidPage(const pb::Payment& payment) {
  return !payment.page_reference().empty() && payment.processor_reference().empty();
}
// The one that is chosen, or that the payer has been asked for, or else the latest.
int CurrentIndex(const pb::Payment& payment);

// The payment as it would be if that were its only attempt, which is how adapters see it.
pb::PaymentStatus StatusAlone(const pb::Payment& payment, int index);
pb::Payment AsOnlyAttempt(pb::Payment payment, int index);
// The payment must not be PENDING.
Attempt AttemptOf(const pb::Payment& payment, int index, const std::optional<Operation>& operation);
// Gives a payment the account and the tokens of that attempt.
void MakeCurrent(pb::Payment& payment, int index);
// What a payment's status is while this is its current attempt.
pb::PaymentStatus StatusOf(const Attempt& attempt);

// What the processor's word makes of an attempt; nothing if it is stale, or no news. `operation_id`
// is set if the word names the operation that it answers.
std::optional<Attempt> Observe(Attempt attempt, const Outcome& heard,
                               std::string_view operation_id);

// The payment once a word has made `after` of its current attempt.
Transition Follow(pb::Payment payment, const Attempt& before, const Attempt& after,
                  const Outcome& heard);

// Whether an operation of this kind can be answered so.
bool CanEndAs(OperationKind kind, Outcome::State state);

}  // namespace oncepay
