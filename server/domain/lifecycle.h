// Every transition of a payment or a refund, as pure functions. They set no times.

#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "domain/resources.h"
#include "payments/v1/payment_service.pb.h"

namespace oncepay {

enum class OperationKind : uint8_t { kCharge, kCapture, kCancel, kRefund };

inline constexpr std::array kOperationKinds = {OperationKind::kCharge, OperationKind::kCapture,
                                               OperationKind::kCancel, OperationKind::kRefund};

std::string_view NameOf(OperationKind kind);
std::optional<OperationKind> OperationKindNamed(std::string_view name);

// What the processor says that a payment or a refund now is.
struct Outcome {
  enum class State : uint8_t { kSucceeded, kAuthorized, kFailed, kCanceled };
  State state;
  // Of a succeeded payment.
  int64_t captured_amount = 0;
  std::string failure_code;
  std::string processor_reference;
};

inline constexpr auto kEventTypes = std::to_array<std::string_view>(
    {"payment.created", "payment.processing", "payment.authorized", "payment.succeeded",
     "payment.failed", "payment.canceled", "refund.created", "refund.succeeded", "refund.failed"});

// The result of one transition.
struct Step {
  struct Owed {
    OperationKind kind;
    int64_t amount;
  };
  // One of kEventTypes.
  std::string event_type;
  pb::Payment payment;
  // Set if the transition is this refund's, and the payment's totals merely follow.
  std::optional<pb::Refund> refund;
  // What the processor must now be asked.
  std::optional<Owed> owed;

  // The refund if there is one, else the payment.
  const google::protobuf::Message& resource() const;
  const std::string& resource_id() const { return refund ? refund->id() : payment.id(); }
};

// INTERNAL unless the step keeps the rules that every stored payment keeps. No step is written
// before it has passed this.
absl::Status CheckInvariants(const Step& step);

// Requests are normalized. `processor` is this replica's, and empty if it has none.
Step Create(std::string id, const pb::CreatePaymentRequest& request, std::string_view processor);
absl::StatusOr<Step> Confirm(pb::Payment payment, const pb::ConfirmPaymentRequest& request,
                             std::string_view processor);
absl::StatusOr<Step> Capture(pb::Payment payment, const pb::CapturePaymentRequest& request,
                             std::string_view processor);
absl::StatusOr<Step> Cancel(pb::Payment payment, std::string_view processor);
absl::StatusOr<Step> StartRefund(pb::Payment payment, std::string id,
                                 const pb::CreateRefundRequest& request,
                                 std::string_view processor);

// Whether an operation of this kind can end so.
bool CanEndAs(OperationKind kind, Outcome::State state);
// INTERNAL if the resource is not waiting for the processor, or cannot end as `outcome` says.
absl::StatusOr<Step> Settle(pb::Payment payment, OperationKind kind, const Outcome& outcome);
absl::StatusOr<Step> Settle(pb::Payment payment, pb::Refund refund, const Outcome& outcome);

absl::Status NoProcessor();
absl::Status ReferenceAlreadyUsed(std::string_view holder_id);

}  // namespace oncepay
