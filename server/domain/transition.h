// What every transition gives, and the rules that it must keep.

#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "domain/operation.h"
#include "domain/resources.h"

namespace oncepay {

inline constexpr auto kEventTypes = std::to_array<std::string_view>(
    {"payment.created",      "payment.processing",  "payment.requires_action",
     "payment.authorized",   "payment.succeeded",   "payment.verified",
     "payment.failed",       "payment.canceled",    "payment.capture_failed",
     "refund.created",       "refund.succeeded",    "refund.failed",
     "dispute.created",      "dispute.updated",     "dispute.won",
     "dispute.lost",         "dispute.closed",      "saved_method.created",
     "saved_method.updated", "saved_method.deleted"});

inline constexpr std::string_view kChargeTimedOut = "charge_timed_out";
inline constexpr std::string_view kCaptureFailedCode = "capture_failed";

// The result of one transition.
struct Transition {
  // One of kEventTypes. Empty if what was processing still is, or if only attempts have changed.
  std::string event_type;
  pb::Payment payment;
  // Set if the transition is this refund's, and the payment's totals merely follow.
  std::optional<pb::Refund> refund;
  // Those that it begins, ends or accepts.
  Operations operations;
  // As `refund`.
  std::optional<pb::Dispute> dispute;
  // For how long a new charge may be begun.
  std::optional<absl::Duration> charge_timeout;
  // While no attempt is chosen: how soon the payment must be routed again if no word comes.
  std::optional<absl::Duration> route_in;

  // The id of the refund or the dispute if there is one, else of the payment.
  const std::string& resource_id() const;
  // Transitions set no times; this does.
  void Stamp(absl::Time now);
};

inline bool HasOperation(const pb::Payment& payment) {
  return payment.status() == pb::PAYMENT_STATUS_PROCESSING ||
         payment.status() == pb::PAYMENT_STATUS_REQUIRES_ACTION;
}

// Whether it has rows in `attempts`, by which our ids find it, and a sweep routes it again.
inline bool ListsAttempts(const pb::Payment& payment) {
  return payment.authorizes_first() || payment.hosted_page();
}

// What a capture that failed after its success had seemed to take.
inline int64_t NeverArrived(const pb::Payment& payment) {
  return payment.failure_code() == kCaptureFailedCode ? payment.captured_amount() : 0;
}

// The only attempt of a payment that does not authorize first follows from its other fields.
void ListOnlyAttempt(pb::Payment& payment);

// The transition to `status`, without what only the earlier status had.
Transition Become(pb::Payment payment, pb::PaymentStatus status);

// INTERNAL unless `holds`.
absl::Status Invariant(bool holds, std::string_view rule);
// INTERNAL unless the transition keeps the rules that every stored payment keeps. No transition is
// written before it has passed this.
absl::Status CheckInvariants(const Transition& transition);

}  // namespace oncepay
