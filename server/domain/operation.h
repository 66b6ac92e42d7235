#pragma once

#include <array>
#include <string>
#include <string_view>

#include "absl/time/time.h"

namespace oncepay {

enum class OperationKind : uint8_t { kCharge, kCapture, kCancel, kRefund };
inline constexpr auto kOperationNames =
    std::to_array<std::string_view>({"charge", "capture", "cancel", "refund"});
inline std::string_view NameOf(OperationKind kind) {
  return kOperationNames.at(static_cast<size_t>(kind));
}

// Something that a processor must do for a payment or a refund. It is owed until the processor has
// accepted it, and lives until the processor's final word.
struct Operation {
  bool MayHaveMovedMoney() const { return is_accepted || (!is_preparing && tries > 0); }
  bool MayBegin() const { return absl::Now() < begin_by; }

  OperationKind kind = OperationKind::kCharge;
  int64_t amount = 0;
  // Its first step, which moves no money, has yet to be recorded.
  bool is_preparing = false;
  // It is not sent again: the next word comes in a notification or from a poll.
  bool is_accepted = false;
  // Empty until it is stored. The processor's idempotency keys derive from it.
  std::string id;
  // Of the payment or the refund that waits.
  std::string resource_id;
  // The processor's id for what the first step has made.
  std::string reference;
  // How often its present step may have been sent, with any try that is under way.
  int64_t tries = 0;
  // After this, no request may be sent that could begin to move its money.
  absl::Time begin_by = absl::InfiniteFuture();
};

}  // namespace oncepay
