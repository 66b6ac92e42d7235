#include "cli/amount.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

namespace oncepay::test {
namespace {

using cli::ParseAmount;

TEST(Amounts, AreReadAsPeopleWriteThem) {
  const std::vector<std::tuple<const char*, const char*, int64_t>> cases = {
      {"10", "USD", 1000},
      {" 10.5 ", "USD", 1050},
      {"10,50", "EUR", 1050},
      {".5", "USD", 50},
      {"$1,234.50", "USD", 123450},
      {"1.234,50 €", "EUR", 123450},
      {"1\u202f234,5", "EUR", 123450},
      {"1'234.50 chf", "CHF", 123450},
      {"₹1,23,456.00", "INR", 12345600},
      {"Rs. 12,34,56,789", "INR", 12345678900},
      {"10,50", "BGN", 1050},
      {"１，５００円", "JPY", 1500},
      {"1,234,567", "JPY", 1234567},
      {"500.00", "JPY", 500},
      {"1,500", "JPY", 1500},
      {"¥7,000", "JPY", 7000},
      {"800円", "JPY", 800},
      {"1.500", "CLP", 1500},
      {"R$ 5.00", "BRL", 500},
      {"5,00 zł", "PLN", 500},
      {"kr. 50", "DKK", 5000},
      {"$5 USD", "USD", 500},
      {"10.5000", "USD", 1050},
      {"12.500", "KWD", 12500},
      {"0.125", "KWD", 125},
      {"1.2340", "KWD", 1234},
      {"1234.567", "KWD", 1234567}};
  for (const auto& [text, currency, minor_units] : cases)
    EXPECT_EQ(ParseAmount(text, currency).value_or(-1), minor_units) << text;
}

TEST(Amounts, AreRefusedRatherThanGuessedOrRounded) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"1,000", "USD", "write 1000 for thousands, or 1,00 for decimals"},
      {"1.000", "USD", "ambiguous"},
      {"12.345", "USD", "ambiguous"},
      {"1,0000", "USD", "ambiguous"},
      {"7,0000", "JPY", "ambiguous"},
      {"7.0000", "JPY", "ambiguous"},
      {"7.000", "JPY", "ambiguous"},
      {"1000,000", "JPY", "ambiguous"},
      {"₹.50", "INR", "ambiguous"},
      {"12,500", "KWD", "or 12.500 for decimals"},
      {"€5.00", "USD", "symbol € and the currency USD disagree"},
      {"5.00 eur", "USD", "disagree"},
      {"R$5", "USD", "disagree"}};
  for (const auto& [text, currency, cause] : cases)
    EXPECT_THAT(ParseAmount(text, currency).status().message(), ::testing::HasSubstr(cause));
  for (const char* text : {"",
                           ".",
                           "-1",
                           "(1)",
                           "1e3",
                           "1.23E+11",
                           "1,23,4",
                           "12 34",
                           "1.2.3",
                           "0.001",
                           "5k",
                           "1-",
                           "-$1",
                           "$-1",
                           "5%",
                           "1.5万",
                           "1,234,50",
                           "123,45,678",
                           "1,23,456,789",
                           "1.23.456",
                           "99999999999999999999"})
    EXPECT_FALSE(ParseAmount(text, "USD").ok()) << text;
}

TEST(Amounts, WithAnExponentAreSaidToBeRounded) {
  EXPECT_THAT(ParseAmount("1.23e+11", "USD").status().message(), ::testing::HasSubstr("rounded"));
}

// Stored amounts depend on these. A new code is added here, and none is ever taken away.
TEST(Currencies, KeepTheirDecimalsForEver) {
  std::array<int, 5> codes_by_decimals{};
  for (char first = 'A'; first <= 'Z'; ++first) {
    for (char second = 'A'; second <= 'Z'; ++second) {
      for (char third = 'A'; third <= 'Z'; ++third) {
        if (const auto decimals = DecimalsOfAny(std::string{first, second, third}))
          ++codes_by_decimals.at(*decimals);
      }
    }
  }
  EXPECT_THAT(codes_by_decimals, ::testing::ElementsAre(18, 0, 148, 7, 2));
  EXPECT_EQ(DecimalsOf("BGN"), std::nullopt);
  EXPECT_EQ(FormatMoney(1050, "BGN"), "10.50 BGN");
}

TEST(Amounts, ThatArePrintedReadBackTheSame) {
  setenv("RC_PARAMS", "seed=20261225", /*overwrite=*/0);
  EXPECT_TRUE(rc::check([] {
    const int64_t amount = *rc::gen::nonNegative<int64_t>();
    const std::string currency = *rc::gen::element<std::string>("JPY", "USD", "KWD", "CLF");
    RC_ASSERT(ParseAmount(FormatAmount(amount, currency), currency).value_or(-1) == amount);
  }));
}

}  // namespace
}  // namespace oncepay::test
