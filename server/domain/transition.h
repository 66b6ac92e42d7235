// What every transition gives, and the rules that it must keep.

#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "domain/resources.h"

namespace oncepay {

enum class OperationKind : uint8_t { kCharge, kCapture, kCancel, kRefund };

inline constexpr std::array kOperationKinds = {OperationKind::kCharge, OperationKind::kCapture,
                                               OperationKind::kCancel, OperationKind::kRefund};

std::string_view NameOf(OperationKind kind);

std::optional<OperationKind> OperationKindNamed(std::string_view name);

inline constexpr auto kEventTypes = std::to_array<std::string_view>(
    {"payment.created", "payment.processing", "payment.requires_action", "payment.authorized",
     "payment.succeeded", "payment.failed", "payment.canceled", "refund.created",
     "refund.succeeded", "refund.failed", "dispute.created", "dispute.updated", "dispute.won",
     "dispute.lost", "dispute.closed"});

inline constexpr std::string_view kChargeTimedOut = "charge_timed_out";

// The result of one transition.
struct Transition {
  struct Owed {
    OperationKind kind;
    int64_t amount;
    // Of a charge: for how long it may be begun.
    absl::Duration timeout;
  };
  // One of kEventTypes. Empty if what was processing still is.
  std::string event_type;
  pb::Payment payment;
  // Set if the transition is this refund's, and the payment's totals merely follow.
  std::optional<pb::Refund> refund;
  // What the processor must now be asked.
  std::optional<Owed> owed;
  // As `refund`.
  std::optional<pb::Dispute> dispute;
  // It is processing and owes nothing new: the next word comes unasked, or has been asked for.
  bool waits = false;

  // The id of the refund or the dispute if there is one, else of the payment.
  const std::string& resource_id() const;
  // Transitions set no times; this does.
  void Stamp(absl::Time now);
};

// The transition to `status`, without what only the earlier status had.
Transition Become(pb::Payment payment, pb::PaymentStatus status);

// INTERNAL unless `holds`.
absl::Status Invariant(bool holds, std::string_view rule);
// INTERNAL unless the transition keeps the rules that every stored payment keeps. No transition is
// written before it has passed this.
absl::Status CheckInvariants(const Transition& transition);

}  // namespace oncepay
