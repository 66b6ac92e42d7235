// The ISO 4217 currencies that were active in February 2026, from the public-domain list
// datasets/currency-codes, and those withdrawn since 2015. Both the server and the client need them
// to make sense of an amount.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace oncepay {

// Stored amounts depend on it, so no code ever leaves this table or moves in it.
inline constexpr std::array<std::string_view, 5> kCodesByDecimals = {
    "BIF BYR CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF", "",
    "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BOV BRL BSD BTN BWP "
    "BYN BZD CAD CDF CHE CHF CHW CNY COP COU CRC CUC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR "
    "FJD FKP GBP GEL GHS GIP GMD GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IRR JMD KES KGS KHR "
    "KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRO MRU MUR MVR MWK MXN MXV "
    "MYR MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG "
    "SEK SGD SHP SLE SLL SOS SRD SSP STD STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UAH "
    "USD USN UYU UZS VED VEF VES WST XAD XCD XCG YER ZAR ZMW ZWG ZWL",
    "BHD IQD JOD KWD LYD OMR TND", "CLF UYW"};

// The number of decimals in the minor unit of an upper-case code, active or withdrawn.
constexpr std::optional<int> DecimalsOfAny(std::string_view code) {
  for (int decimals = 0; const std::string_view codes : kCodesByDecimals) {
    for (size_t at = 0; at < codes.size(); at += 4) {
      if (codes.substr(at, 3) == code) return decimals;
    }
    ++decimals;
  }
  return std::nullopt;
}

// The same for an active code, in which a new payment may be made; nothing for any other.
constexpr std::optional<int> DecimalsOf(std::string_view code) {
  constexpr std::string_view kWithdrawn = "ANG BGN BYR CUC HRK MRO SLL STD VEF ZWL";
  return kWithdrawn.find(code) == std::string_view::npos ? DecimalsOfAny(code) : std::nullopt;
}

// 1050 USD is "10.50".
inline std::string FormatAmount(int64_t minor_units, std::string_view currency) {
  const std::optional<int> known = DecimalsOfAny(currency);
  std::string digits = std::to_string(minor_units);
  if (!known) return digits + " minor units";
  const size_t decimals = *known;
  if (decimals == 0) return digits;
  const size_t sign = minor_units < 0 ? 1 : 0;
  if (const size_t count = digits.size() - sign; count <= decimals)
    digits.insert(sign, decimals + 1 - count, '0');
  return digits.insert(digits.size() - decimals, ".");
}

// "10.50 USD"
inline std::string FormatMoney(int64_t minor_units, std::string_view currency) {
  return FormatAmount(minor_units, currency).append(" ").append(currency);
}

}  // namespace oncepay
