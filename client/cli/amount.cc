#include "cli/amount.h"

#include <algorithm>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/spreadsheet.h"

namespace oncepay::cli {
namespace {

bool IsDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

template <typename... Parts>
absl::Status Refuse(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// The currencies that a symbol, in upper case, can stand for.
std::string_view CurrenciesOf(std::string_view symbol) {
  constexpr std::pair<std::string_view, std::string_view> kSymbols[] = {
      {"$", "USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD UYU"},
      {"US$", "USD"},
      {"C$", "CAD NIO"},
      {"CA$", "CAD"},
      {"A$", "AUD"},
      {"AU$", "AUD"},
      {"NZ$", "NZD"},
      {"S$", "SGD"},
      {"HK$", "HKD"},
      {"MX$", "MXN"},
      {"NT$", "TWD"},
      {"R$", "BRL"},
      {"€", "EUR"},
      {"£", "GBP EGP"},
      {"¥", "JPY CNY"},
      {"￥", "JPY CNY"},
      {"JP¥", "JPY"},
      {"CN¥", "CNY"},
      {"円", "JPY"},
      {"元", "CNY TWD"},
      {"₩", "KRW"},
      {"원", "KRW"},
      {"₹", "INR"},
      {"RS", "INR LKR MUR NPR PKR"},
      {"৳", "BDT"},
      {"₽", "RUB"},
      {"₺", "TRY"},
      {"₪", "ILS"},
      {"₫", "VND"},
      {"₱", "PHP"},
      {"฿", "THB"},
      {"₴", "UAH"},
      {"₦", "NGN"},
      {"Zł", "PLN"},
      {"Kč", "CZK"},
      {"FT", "HUF"},
      {"KR", "SEK NOK DKK ISK"},
      {"FR", "CHF"},
      {"R", "ZAR"},
      {"RM", "MYR"},
      {"RP", "IDR"},
      {"KD", "KWD"}};
  for (const auto& [known, currencies] : kSymbols) {
    if (known == symbol) return currencies;
  }
  return DecimalsOfAny(symbol) ? symbol : "";
}

// `text` without the currency's symbol or code before or after it.
absl::StatusOr<std::string_view> WithoutSymbols(std::string_view text, std::string_view currency) {
  const size_t first = text.find_first_of("0123456789.,");
  const size_t last = text.find_last_of("0123456789");
  if (last == std::string_view::npos) return text;
  // The point of "kr. 50" is not a decimal mark.
  const bool abbreviated =
      first > 0 && text[first - 1] != '$' && text[first - 1] != ' ' && text[first] == '.';
  const size_t start = first + (abbreviated ? 1 : 0);
  if (abbreviated && text[start] != ' ')
    return Refuse("the amount ", text, " is ambiguous; leave out the symbol");
  for (const std::string_view side :
       {text.substr(0, first), absl::StripSuffix(text.substr(last + 1), ".")}) {
    for (const std::string_view symbol : absl::StrSplit(side, ' ', absl::SkipEmpty())) {
      if (CurrenciesOf(symbol).empty()) return text;
      if (!absl::StrContains(CurrenciesOf(symbol), currency))
        return Refuse("the amount's symbol ", symbol, " and the currency ", currency, " disagree");
    }
  }
  return absl::StripAsciiWhitespace(text.substr(start, last + 1 - start));
}

// The digits of "1234", of "1,234,567" or of India's "12,34,567"; empty for anything else.
std::string Ungroup(std::string_view whole) {
  const size_t mark = whole.find_first_of("., '");
  if (mark == std::string_view::npos) return IsDigits(whole) ? std::string(whole) : "";
  const std::vector<std::string_view> groups = absl::StrSplit(whole, whole[mark]);
  const size_t width = groups.size() > 2 && groups[1].size() == 2 && whole[mark] == ',' ? 2 : 3;
  const bool regular = mark <= width && whole.front() != '0' && groups.back().size() == 3 &&
                       std::ranges::all_of(groups, IsDigits) &&
                       std::all_of(groups.begin() + 1, groups.end() - 1,
                                   [&](std::string_view group) { return group.size() == width; });
  return regular ? absl::StrJoin(groups, "") : "";
}

// Where the decimals begin, or npos. A mark that there are several of groups thousands.
absl::StatusOr<size_t> FindDecimalMark(std::string_view number, size_t decimals) {
  const size_t mark = number.find_last_of(".,");
  if (mark == std::string_view::npos || number.find(number[mark]) != mark)
    return std::string_view::npos;
  const std::string_view after = number.substr(mark + 1);
  const bool is_point = number[mark] == '.';
  if (!IsDigits(number.substr(0, mark)) || !IsDigits(after)) return mark;
  if (after.size() == 3 && !Ungroup(number).empty()) {
    if (decimals == 3 && is_point) return mark;
    // But 7.000 is how a column with three decimals exports 7.
    if (decimals == 0 && !(is_point && after == "000")) return std::string_view::npos;
    const std::string or_decimals =
        decimals >= 3 ? absl::StrCat(number.substr(0, mark), ".", after, decimals > 3 ? "0" : "")
        : after.back() == '0' ? std::string(number.substr(0, number.size() - 1))
                              : "";
    return Refuse("the amount ", number, " is ambiguous; write ", Ungroup(number), " for thousands",
                  or_decimals.empty() ? "" : ", or " + or_decimals + " for decimals");
  }
  // 7,0000 is seventy thousand in Japan and China, and a slip of the finger anywhere.
  if (after.size() > std::max<size_t>(decimals, 2) && (!is_point || decimals == 0)) {
    return Refuse("the amount ", number,
                  " is ambiguous; write it with no separator of thousands, and at most ", decimals,
                  " decimals");
  }
  return mark;
}

}  // namespace

absl::StatusOr<int64_t> ParseMinorUnits(std::string_view text) {
  int64_t number = 0;
  if (IsDigits(absl::StripAsciiWhitespace(text)) && absl::SimpleAtoi(text, &number)) return number;
  return absl::InvalidArgumentError(
      "an amount in minor units must be up to 18 digits and nothing else");
}

absl::StatusOr<int64_t> ParseAmount(std::string_view text, std::string_view currency) {
  const std::optional<int> known = DecimalsOfAny(currency);
  if (!known) return Refuse("an amount needs a currency that is an ISO 4217 code, such as USD");
  const size_t decimals = *known;
  const std::string plain = absl::AsciiStrToUpper(WithPlainDigits(text));
  if (absl::StrContains(plain, "E+"))
    return Refuse("the amount ", text,
                  " has an exponent, and may be rounded; write all its digits");
  ABSL_ASSIGN_OR_RETURN(const std::string_view number,
                        WithoutSymbols(absl::StripAsciiWhitespace(plain), currency));
  ABSL_ASSIGN_OR_RETURN(const size_t mark, FindDecimalMark(number, decimals));
  const std::string_view whole = number.substr(0, mark);
  std::string fraction(mark == std::string_view::npos ? "" : number.substr(mark + 1));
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
