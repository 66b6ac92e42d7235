// The marks that a spreadsheet leaves on a file, and that would make it pay what nobody meant.

#pragma once

#include <cstdint>
#include <string_view>

namespace oncepay::cli {

// Such as "Total", "March subtotal:" or "合計".
bool IsTotalLabel(std::string_view key);

// Such as "TOTAL-USD" or "Gesamtbetrag", which could also be a payment's key.
bool HintsAtTotal(std::string_view key);

// Such as 7.7E+11, 1001.0 or #REF!, which took the place of what was typed.
bool IsRewritten(std::string_view identifier);

// Such as 00123, 1.10, 12-1, 1E5 or a number of many digits, which a spreadsheet would not keep as
// it is.
bool WouldBeRewritten(std::string_view text);

// A spreadsheet keeps 15 digits of a number, and turns the rest into zeros.
enum class Digits : uint8_t { kFew, kManyAndKept, kManyAndZeros };
Digits DigitsOf(std::string_view identifier);

}  // namespace oncepay::cli
