#include "cli/amount.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

namespace oncepay::test {
namespace {

using cli::FormatAmount;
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
      {"1,234,567", "JPY", 1234567},
      {"500.00", "JPY", 500},
      {"0.125", "KWD", 125},
      {"1.2340", "KWD", 1234},
      {"1234.567", "KWD", 1234567}};
  for (const auto& [text, currency, minor_units] : cases)
    EXPECT_EQ(ParseAmount(text, currency).value_or(-1), minor_units) << text;
}

TEST(Amounts, AreRefusedRatherThanGuessedOrRounded) {
  for (const char* currency : {"USD", "JPY", "KWD"}) {
    for (const char* text : {"1,000", "1.000", "12.345"})
      EXPECT_THAT(ParseAmount(text, currency).status().message(),
                  ::testing::HasSubstr("ambiguous"));
  }
  for (const char* text : {"", ".", "-1", "(1)", "1e3", "1.23E+11", "1,23,4", "12 34", "1.2.3",
                           "0.001", "€1", "1,234,50", "99999999999999999999"})
    EXPECT_FALSE(ParseAmount(text, "USD").ok()) << text;
}

TEST(Amounts, ThatArePrintedReadBackTheSame) {
  setenv("RC_PARAMS", "seed=20261225", /*overwrite=*/0);
  EXPECT_TRUE(rc::check([] {
    const int64_t amount = *rc::gen::nonNegative<int64_t>();
    const std::string currency = *rc::gen::element<std::string>("JPY", "USD", "CLF");
    RC_ASSERT(ParseAmount(FormatAmount(amount, currency), currency).value_or(-1) == amount);
  }));
}

}  // namespace
}  // namespace oncepay::test
