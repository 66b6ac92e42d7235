#include "cli/amount.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "oncepay/currency.h"

namespace oncepay::cli {
namespace {

bool IsDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

std::string_view SymbolOf(std::string_view currency) {
  if (currency == "EUR") return "€";
  if (currency == "GBP") return "£";
  if (currency == "JPY" || currency == "CNY") return "¥";
  for (const std::string_view dollar : {"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"}) {
    if (currency == dollar) return "$";
  }
  return "";
}

// The digits of "1234" or of "1,234,567"; empty for anything else.
std::string Ungroup(std::string_view whole) {
  const size_t mark = whole.find_first_of("., '");
  if (mark == std::string_view::npos) return IsDigits(whole) ? std::string(whole) : "";
  const std::vector<std::string_view> groups = absl::StrSplit(whole, whole[mark]);
  const bool regular = mark <= 3 && whole.front() != '0' && std::ranges::all_of(groups, IsDigits) &&
                       std::all_of(groups.begin() + 1, groups.end(),
                                   [](std::string_view group) { return group.size() == 3; });
  return regular ? absl::StrJoin(groups, "") : "";
}

}  // namespace

std::string FormatAmount(int64_t minor_units, std::string_view currency) {
  const std::optional<int> known = DecimalsOf(currency);
  std::string digits = absl::StrCat(minor_units);
  if (!known) return digits + " minor units";
  const size_t decimals = *known;
  if (decimals == 0) return digits;
  if (digits.size() <= decimals) digits.insert(0, decimals + 1 - digits.size(), '0');
  return digits.insert(digits.size() - decimals, ".");
}

absl::StatusOr<int64_t> ParseMinorUnits(std::string_view text) {
  int64_t number = 0;
  if (IsDigits(absl::StripAsciiWhitespace(text)) && absl::SimpleAtoi(text, &number)) return number;
  return absl::InvalidArgumentError(
      "an amount in minor units must be up to 18 digits and nothing else");
}

absl::StatusOr<int64_t> ParseAmount(std::string_view text, std::string_view currency) {
  const std::optional<int> known = DecimalsOf(currency);
  if (!known)
    return absl::InvalidArgumentError(
        "an amount needs a currency that is an active ISO 4217 code, such as USD");
  const size_t decimals = *known;
  const std::string plain = absl::AsciiStrToUpper(
      absl::StrReplaceAll(text, {{"\u00a0", " "}, {"\u202f", " "}, {"’", "'"}}));
  std::string_view whole = absl::StripAsciiWhitespace(plain);
  for (const std::string_view unit : {currency, SymbolOf(currency)})
    whole = absl::StripAsciiWhitespace(absl::StripSuffix(absl::StripPrefix(whole, unit), unit));

  std::string fraction;
  // The last point or comma is the decimal mark, unless there are more of its kind.
  if (const size_t mark = whole.find_last_of(".,");
      mark != std::string_view::npos && whole.find(whole[mark]) == mark) {
    if (whole.size() - mark == 4 && IsDigits(whole.substr(0, mark)) && !Ungroup(whole).empty()) {
      return absl::InvalidArgumentError(absl::StrCat("the amount ", whole, " is ambiguous; write ",
                                                     Ungroup(whole), " for thousands, or ", whole,
                                                     "0 for decimals"));
    }
    fraction = whole.substr(mark + 1);
    whole = whole.substr(0, mark);
  }
  const std::string digits = whole.empty() && !fraction.empty() ? "0" : Ungroup(whole);
  if (digits.empty() || !IsDigits(fraction + "0"))
    return absl::InvalidArgumentError(absl::StrCat("the amount must be a positive number such as ",
                                                   FormatAmount(1050, currency)));
  if (fraction.find_first_not_of('0', decimals) != std::string::npos)
    return absl::InvalidArgumentError(
        absl::StrCat("the amount has more decimals than the ", decimals, " of ", currency));
  fraction.resize(decimals, '0');
  if (int64_t minor_units = 0; absl::SimpleAtoi(digits + fraction, &minor_units))
    return minor_units;
  return absl::InvalidArgumentError("the amount is too large");
}

}  // namespace oncepay::cli
