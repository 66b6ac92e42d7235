#include "cli/spreadsheet.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace oncepay::cli {
namespace {

// Past this a number is shown with an exponent and six digits, and saved as it is shown.
constexpr size_t kDigitsShown = 11;
constexpr size_t kDigitsShownWithExponent = 6;
// Past this a number's digits turn into zeros.
constexpr size_t kDigitsKept = 15;

bool IsAmong(std::string_view word, std::string_view words) {
  return !absl::StrContains(word, ' ') &&
         absl::StrContains(words, absl::StrCat(" ", absl::AsciiStrToLower(word), " "));
}

// In English, German, French, Spanish, Italian, Portuguese and Dutch.
bool IsMonth(std::string_view word) {
  return word.size() >= 3 &&
         IsAmong(
             word,
             " jan feb mar apr may jun jul aug sep sept oct nov dec january february march "
             "april june july august september october november december "
             "jän mär mrz mai okt dez januar februar märz juni juli oktober dezember "
             "janv févr mars avr juin juil août déc janvier février avril juillet septembre "
             "octobre novembre décembre ene abr ago dic gen mag giu lug set ott fev out mrt mei ");
}

// Such as +5, 1,234.50, (12), 5% or 7,7E+11.
bool IsNumber(std::string_view text) {
  if (text.find_first_not_of("0123456789 .,'+-%()Ee$€£¥") != std::string_view::npos) return false;
  std::string bare(text);
  std::erase_if(bare, [](char next) { return absl::StrContains(" .,'%()$€£¥", next); });
  double value = 0;
  return absl::SimpleAtod(bare, &value) && std::isfinite(value);
}

// Such as 1-2, 2026/03/01, MAR1, "01. Mär", 3月1日, 10:30 or "3 PM".
bool IsDateOrTime(std::string_view text) {
  const std::string plain = absl::StrReplaceAll(text, {{"年", "-"}, {"月", "-"}, {"日", ""}});
  int parts = 0;
  int months = 0;
  int years = 0;
  bool has_clock = false;
  for (std::string_view rest = plain; !rest.empty();) {
    const size_t digits = rest.find_first_not_of("0123456789");
    const std::string_view part =
        rest.substr(0, digits > 0 ? digits : rest.find_first_of("0123456789 .,-/:+"));
    int number = 0;
    if (part.empty()) {
      has_clock |= rest.front() == ':' && parts > 0;
    } else if (digits > 0) {
      if (!has_clock && (!absl::SimpleAtoi(part, &number) || number > 9999)) return false;
      ++parts;
      months += number >= 1 && number <= 12 ? 1 : 0;
      years += number > 31 ? 1 : 0;
    } else if (IsMonth(part)) {
      ++parts;
      ++months;
    } else if (parts > 0 && IsAmong(part, " am pm ")) {
      has_clock = true;
    } else if (parts < 3 || !IsAmong(part, " t z ")) {
      return false;
    }
    rest.remove_prefix(std::max<size_t>(part.size(), 1));
  }
  return has_clock || (parts >= 2 && parts <= 3 && months > 0 && years <= 1);
}

bool IsErrorValue(std::string_view text) {
  return text.starts_with("Err:5") ||
         (text.starts_with('#') &&
          (text.ends_with('!') || text.ends_with('?') || IsAmong(text, " #n/a #n/d #nv #n/b ") ||
           text.find_first_not_of('#') == std::string_view::npos));
}

// Any other text with a sign in front becomes an error, which is not paid.
bool IsFormula(std::string_view text) {
  return text.starts_with('=') ||
         (text.find_first_of("+-") == 0 && std::ranges::none_of(text, absl::ascii_isalpha));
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

std::string WithPlainDigits(std::string_view text) {
  if (std::ranges::all_of(text, absl::ascii_isascii)) return std::string(text);
  return absl::StrReplaceAll(text, {{"\u00a0", " "},
                                    {"\u202f", " "},
                                    {"’", "'"},
                                    {"，", ","},
                                    {"．", "."},
                                    {"０", "0"},
                                    {"１", "1"},
                                    {"２", "2"},
                                    {"３", "3"},
                                    {"４", "4"},
                                    {"５", "5"},
                                    {"６", "6"},
                                    {"７", "7"},
                                    {"８", "8"},
                                    {"９", "9"}});
}

bool IsWholeNumber(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

std::string_view WithoutLeadingZeros(std::string_view text) {
  return IsWholeNumber(text) ? text.substr(std::min(text.find_first_not_of('0'), text.size() - 1))
                             : text;
}

bool WouldBeRewritten(std::string_view text) {
  if (IsWholeNumber(text)) return text.size() > kDigitsShown || WithoutLeadingZeros(text) != text;
  const std::string plain = WithPlainDigits(text);
  return IsNumber(plain) || IsDateOrTime(plain) ||
         IsAmong(absl::StripAsciiWhitespace(plain),
                 " true false wahr falsch vrai faux verdadero verdadeiro vero falso waar onwaar ");
}

bool IsUnsafeIdentifier(std::string_view text) {
  if (!IsWholeNumber(text))
    return WouldBeRewritten(text) || IsErrorValue(text) || IsFormula(text) ||
           text.starts_with('\'');
  // 770001000000 is 7.70001E+11, formatted as a number again. So a long number that has all its
  // digits is safe: each way of losing some shows.
  const std::string_view digits = WithoutLeadingZeros(text);
  const size_t last_significant = digits.find_last_not_of('0');
  return (digits.size() > kDigitsKept && last_significant < kDigitsKept) ||
         (digits.size() > kDigitsShown && last_significant < kDigitsShownWithExponent);
}

}  // namespace oncepay::cli
