#include "cli/spreadsheet.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace oncepay::cli {
namespace {

std::string_view ConsumeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, absl::ascii_isdigit));
  text.remove_prefix(digits.size());
  return digits;
}

bool ConsumeOneOf(std::string_view& text, std::string_view choices) {
  if (text.empty() || !absl::StrContains(choices, text.front())) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

bool IsTotalLabel(std::string_view key) {
  constexpr auto kWords = std::to_array<std::string_view>({"total",
                                                           "totals",
                                                           "subtotal",
                                                           "sub-total",
                                                           "grandtotal",
                                                           "grand-total",
                                                           "grand_total",
                                                           "sum",
                                                           "summe",
                                                           "gesamt",
                                                           "gesamtsumme",
                                                           "zwischensumme",
                                                           "gesamtergebnis",
                                                           "ergebnis",
                                                           "totaal",
                                                           "totale",
                                                           "totalt",
                                                           "somme",
                                                           "suma",
                                                           "summa",
                                                           "razem",
                                                           "合計",
                                                           "小計",
                                                           "総計",
                                                           "計",
                                                           "合计",
                                                           "总计",
                                                           "합계"});
  for (const std::string_view word : absl::StrSplit(key, absl::ByAnyChar(" :()*="))) {
    for (const std::string_view known : kWords) {
      if (absl::EqualsIgnoreCase(absl::StripSuffix(word, "."), known)) return true;
    }
  }
  return false;
}

bool HintsAtTotal(std::string_view key) {
  std::string words = absl::AsciiStrToLower(key);
  std::ranges::replace_if(
      words, [](char next) { return absl::ascii_ispunct(next) || absl::ascii_isdigit(next); }, ' ');
  return IsTotalLabel(words) || absl::StrContains(words, "total") ||
         absl::StrContains(words, "gesamt");
}

bool IsRewritten(std::string_view identifier) {
  if (identifier.starts_with('#')) {
    return identifier.ends_with('!') || identifier == "#N/A" || identifier == "#NAME?" ||
           identifier.find_first_not_of('#') == std::string_view::npos;
  }
  if (ConsumeDigits(identifier).empty()) return false;
  const std::string_view fraction = ConsumeOneOf(identifier, ".,") ? ConsumeDigits(identifier) : "";
  if (identifier.empty())
    return !fraction.empty() && fraction.find_first_not_of('0') == std::string_view::npos;
  // With neither a fraction nor a sign, it may well be hexadecimal.
  return ConsumeOneOf(identifier, "Ee") && (ConsumeOneOf(identifier, "+") || !fraction.empty()) &&
         !ConsumeDigits(identifier).empty() && identifier.empty();
}

bool WouldBeRewritten(std::string_view text) {
  const std::string_view digits = ConsumeDigits(text);
  // Past eleven digits it is shown with an exponent, and saved as it is shown.
  if (text.empty()) return digits.size() > 11 || (digits.size() > 1 && digits.front() == '0');
  return !digits.empty() && text.find_first_not_of("0123456789.,-/:+Ee") == std::string_view::npos;
}

Digits DigitsOf(std::string_view identifier) {
  constexpr size_t kKept = 15;
  if (identifier.size() <= kKept || !std::ranges::all_of(identifier, absl::ascii_isdigit))
    return Digits::kFew;
  return identifier.find_first_not_of('0', kKept) == std::string_view::npos ? Digits::kManyAndZeros
                                                                            : Digits::kManyAndKept;
}

}  // namespace oncepay::cli
