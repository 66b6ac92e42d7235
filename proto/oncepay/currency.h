// The ISO 4217 currencies that were active in February 2026, from the public-domain list
// datasets/currency-codes. Both the server and the client need them to make sense of an amount.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace oncepay {

// The number of decimals in the minor unit of an upper-case code; nothing if it is not active.
constexpr std::optional<int> DecimalsOf(std::string_view code) {
  constexpr std::array<std::string_view, 5> kCodesByDecimals = {
      "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF", "",
      "AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BMD BND BOB BOV BRL BSD BTN BWP BYN BZD "
      "CAD CDF CHE CHF CHW CNY COP COU CRC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP "
      "GEL GHS GIP GMD GTQ GYD HKD HNL HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK "
      "LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO "
      "NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS "
      "SRD SSP STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UAH USD USN UYU UZS VED VES WST "
      "XAD XCD XCG YER ZAR ZMW ZWG",
      "BHD IQD JOD KWD LYD OMR TND", "CLF UYW"};
  for (int decimals = 0; const std::string_view codes : kCodesByDecimals) {
    for (size_t at = 0; at < codes.size(); at += 4) {
      if (codes.substr(at, 3) == code) return decimals;
    }
    ++decimals;
  }
  return std::nullopt;
}

// 1050 USD is "10.50".
inline std::string FormatAmount(int64_t minor_units, std::string_view currency) {
  const std::optional<int> known = DecimalsOf(currency);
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
