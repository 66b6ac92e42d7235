// Amounts as people write them. Currencies are in upper case.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "oncepay/currency.h"

namespace oncepay::cli {

// Reads "10.50", "10,50", "1,234.50", "1.234,50", "1,23,456" or "$10.50" as minor units. Refuses
// what could be read in two ways, such as "1,234" in USD, and what would need rounding.
absl::StatusOr<int64_t> ParseAmount(std::string_view text, std::string_view currency);
absl::StatusOr<int64_t> ParseMinorUnits(std::string_view text);

}  // namespace oncepay::cli
