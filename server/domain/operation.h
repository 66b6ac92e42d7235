#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/time/clock.h"

namespace oncepay {

enum class OperationKind : uint8_t { kCharge, kCapture, kCancel, kRefund };
inline constexpr auto kOperationNames =
    std::to_array<std::string_view>({"charge", "capture", "cancel", "refund"});
inline std::string_view NameOf(OperationKind kind) {
  return kOperationNames.at(static_cast<size_t>(kind));
}

// Something that a processor must do for an attempt or a refund. It is owed until the processor has
// accepted it, and lives until the processor's final word.
struct Operation {
  bool MayHaveMovedMoney() const { return is_accepted || (!is_preparing && tries > 0); }
  bool MayBegin() const { return absl::Now() < begin_by; }
  // An abandoned attempt that has taken money is refunded with no refund of the payment's.
  bool IsOfAttempt() const { return !resource_id.starts_with("ref_"); }
  const std::string& refund_id() const { return IsOfAttempt() ? id : resource_id; }
  // Whether a word that names this answers it.
  bool IsNamed(std::string_view name) const {
    return !name.empty() && (name == id || (is_accepted && name == reference));
  }

  OperationKind kind = OperationKind::kCharge;
  int64_t amount = 0;
  // Its first step, which moves no money, has yet to be recorded.
  bool is_preparing = false;
  // It is not sent again: the next word comes in a notification or from a poll.
  bool is_accepted = false;
  // Empty until it is stored. The processor's idempotency keys derive from it.
  std::string id;
  // Of the attempt or the refund that waits.
  std::string resource_id;
  // The processor's id for what the first step has made, or for the operation once it is accepted.
  std::string reference;
  // How often its present step may have been sent, with any try that is under way.
  int64_t tries = 0;
  // After this, no request may be sent that could begin to move its money.
  absl::Time begin_by = absl::InfiniteFuture();
  absl::Time create_time = absl::InfiniteFuture();
  std::string account;
  // Of a charge that has yet to be stored: how long until its `begin_by`.
  std::optional<absl::Duration> timeout;
  // Somebody waits for it, so it goes ahead of other work.
  bool is_awaited = true;
};

// By the id of the attempt or the refund. Nothing stands for one that has ended.
using Operations = std::map<std::string, std::optional<Operation>, std::less<>>;

inline std::optional<Operation> OperationIn(const Operations& operations, std::string_view id) {
  const auto found = operations.find(id);
  return found == operations.end() ? std::nullopt : found->second;
}

}  // namespace oncepay
