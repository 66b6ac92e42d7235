// The marks that a spreadsheet leaves on a file, and that would make it pay what nobody meant.

#pragma once

#include <string>
#include <string_view>

namespace oncepay::cli {

// Such as "Total", "March subtotal:" or "合計".
bool IsTotalLabel(std::string_view key);

// Such as "TOTAL-USD" or "Gesamtbetrag", which could also be a payment's key.
bool HintsAtTotal(std::string_view key);

// With ASCII for full-width digits, and for the marks that French and Swiss numbers are grouped by.
std::string WithPlainDigits(std::string_view text);

bool IsWholeNumber(std::string_view text);
// 00123 is 123. Anything but a whole number stays as it is.
std::string_view WithoutLeadingZeros(std::string_view text);

// Such as 00123, .50, 1E5, MAR-1, 10:30 or TRUE, which a spreadsheet takes for a value, and shows
// and saves in its own way.
bool WouldBeRewritten(std::string_view text);

// Whether a spreadsheet could turn a key into another that cannot be traced back to it, or may have
// done so: 1-2 and 2-Jan, 1E5 and 1.00E+05, =A1 and #REF!. Lost zeros in front can be traced.
bool IsUnsafeIdentifier(std::string_view text);

}  // namespace oncepay::cli
