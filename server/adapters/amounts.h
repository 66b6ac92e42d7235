#pragma once

#include <cstdint>
#include <optional>

namespace oncepay {

// For the few currencies in which a processor's unit is a hundred times ISO 4217's, or a hundredth.
// Nothing if the amount has no exact equivalent.
inline std::optional<int64_t> Scale(int64_t amount, bool multiply, bool divide) {
  if (multiply)
    return amount <= INT64_MAX / 100 && amount >= 0 ? std::optional(amount * 100) : std::nullopt;
  if (divide) return amount % 100 == 0 ? std::optional(amount / 100) : std::nullopt;
  return amount;
}

}  // namespace oncepay
