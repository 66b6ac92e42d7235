// Amounts as people write them. Currencies are in upper case.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace oncepay::cli {

// 1050 USD is "10.50".
std::string FormatAmount(int64_t minor_units, std::string_view currency);

// Reads "10.50", "10,50", "1,234.50", "1.234,50", "1 234" or "$10.50" as minor units. Refuses what
// could be read in two ways, such as "1,234", and what would need rounding.
absl::StatusOr<int64_t> ParseAmount(std::string_view text, std::string_view currency);
absl::StatusOr<int64_t> ParseMinorUnits(std::string_view text);

}  // namespace oncepay::cli
