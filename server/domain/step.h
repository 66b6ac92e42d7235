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

// How a charge is stored that says whether the payer is there. Release 0.1.0 would send it without
// that, but leaves alone a kind that it does not know.
inline constexpr std::string_view kChargeWithPresence = "charge_with_presence";
std::string_view StoredNameOf(OperationKind kind, const pb::Payment& payment);
std::optional<OperationKind> OperationKindNamed(std::string_view stored_name);

inline constexpr auto kEventTypes = std::to_array<std::string_view>(
    {"payment.created", "payment.processing", "payment.requires_action", "payment.authorized",
     "payment.succeeded", "payment.failed", "payment.canceled", "refund.created",
     "refund.succeeded", "refund.failed", "dispute.created", "dispute.updated", "dispute.won",
     "dispute.lost", "dispute.closed"});

// The result of one transition.
struct Step {
  struct Owed {
    OperationKind kind;
    int64_t amount;
  };
  // One of kEventTypes. Empty if the processor has only taken on what is still processing.
  std::string event_type;
  pb::Payment payment;
  // Set if the transition is this refund's, and the payment's totals merely follow.
  std::optional<pb::Refund> refund;
  // What the processor must now be asked.
  std::optional<Owed> owed;
  // As `refund`.
  std::optional<pb::Dispute> dispute;
  // It is processing, and the next word will come from the processor unasked.
  bool waits = false;

  // The id of the refund or the dispute if there is one, else of the payment.
  const std::string& resource_id() const;
  // Transitions set no times; this does.
  void Stamp(absl::Time now);
};

// The step to `status`, without what only the earlier status had.
Step Become(pb::Payment payment, pb::PaymentStatus status);

// INTERNAL unless `holds`.
absl::Status Invariant(bool holds, std::string_view rule);
// INTERNAL unless the step keeps the rules that every stored payment keeps. No step is written
// before it has passed this.
absl::Status CheckInvariants(const Step& step);

}  // namespace oncepay
