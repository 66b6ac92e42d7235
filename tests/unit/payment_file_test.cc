#include "cli/payment_file.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"

namespace oncepay::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Each row as its amount, "total", or why it is refused.
std::vector<std::string> Read(const std::string& rows,
                              const std::string& header = "key,amount,currency\n") {
  const std::string text = header + rows;
  auto file = cli::PaymentFile::Open(text, "");
  if (!file.ok()) return {std::string(file.status().message())};
  std::vector<std::string> read;
  while (const auto row = file->Next()) {
    const auto* item = std::get_if<cli::Item>(&row->content);
    const auto* fault = std::get_if<absl::Status>(&row->content);
    read.push_back(item    ? absl::StrCat(item->request().amount())
                   : fault ? std::string(fault->message())
                           : "total");
  }
  return read;
}

TEST(PaymentFiles, RefuseIdentifiersThatASpreadsheetHasRewritten) {
  for (const std::string rewritten : {"7.7E+11", "\"7,70001e+011\"", "1E+15", "7.7E11", "1001.0",
                                      "#REF!", "####", "7700001234567890000"}) {
    EXPECT_THAT(Read(rewritten + ",1,USD"), ElementsAre(HasSubstr("rounded"))) << rewritten;
    EXPECT_THAT(Read("k,1,USD," + rewritten, "key,amount,currency,reference\n"),
                ElementsAre(HasSubstr("the reference")));
  }
  EXPECT_THAT(Read("770000123456,1,USD\n12e45,2,USD\n#4001,3,USD\n2026.12,4,USD\n"
                   "7700001234567890,5,USD\n7700001234567891,6,USD"),
              ElementsAre("100", "200", "300", "400", "500", "600"));
}

TEST(PaymentFiles, NeverPayATotal) {
  const std::string two = "t-1,10.00,USD\nt-2,20.00,USD\n";
  for (const char* total :
       {"Total,30.00,USD", "GRAND TOTAL:,30,", "March total,$30.00", "合計,30,USD", ",30.00,USD"})
    EXPECT_THAT(Read(two + total), ElementsAre("1000", "2000", "total")) << total;
  for (const char* payment : {"t-3,30.00,USD", "summer-3,30.00,USD"})
    EXPECT_THAT(Read(two + payment), ElementsAre("1000", "2000", "3000"));
  for (const char* doubtful : {"TOTAL-USD,30,USD", "[Sum],30,USD", "Gesamtbetrag,30,USD"})
    EXPECT_THAT(Read(two + doubtful), ElementsAre("1000", "2000", HasSubstr("suggest a total")));
  EXPECT_THAT(Read("total-1,1,USD\ntotal-2,1,USD"), ElementsAre("100", "100"));
  EXPECT_THAT(Read(two + "Total,31,USD"), ElementsAre("1000", "2000", HasSubstr("names a total")));
  EXPECT_THAT(Read(two + "Subtotal,30,USD\nt-3,5,USD\nSubtotal,5,USD\nTotal,35,USD"),
              ElementsAre("1000", "2000", "total", "500", "total", "total"));
}

TEST(PaymentFiles, RefuseEveryRowOfARepeatedKeyOrReference) {
  EXPECT_THAT(Read("#4001,10.00,EUR\nb,1,EUR\n#4001,49.90,EUR"),
              ElementsAre(HasSubstr("line 4 has the same key"), "100",
                          HasSubstr("line 2 has the same key")));
  EXPECT_THAT(
      Read("a,1,EUR\na,unreadable,EUR"),
      ::testing::Each(HasSubstr(
          "same key, so neither is sent. Before you change it, see whether an earlier run paid")));
  EXPECT_THAT(Read("a,1,\nb,2,a", "key,amount_minor,reference\n"),
              ::testing::Each(HasSubstr("same reference")));
}

TEST(PaymentFiles, HaveTheirHeaderFoundBelowTitles) {
  for (const char* above :
       {"sep=;\r\n", "\xEF\xBB\xBF\"sep=;\"\n", "Invoices, March 2026\n;;\nAmount;in EUR\n\n"})
    EXPECT_THAT(Read("a;1,50;EUR", absl::StrCat(above, "Key;Amount;Currency\n")),
                ElementsAre("150"));
  EXPECT_THAT(Read("z,1,USD", "a,1,USD\nkey,amount,currency\n"),
              ElementsAre(HasSubstr("line 1 looks like a payment")));
  EXPECT_THAT(Read("a,1,x", "Title\nkey,amount,paymnet_method\n"),
              ElementsAre(HasSubstr("paymnet_method")));
}

TEST(Csv, WritesNoFormula) {
  EXPECT_EQ(cli::Defused("x;=1+1;y\n -2\t＠a;\"=3;"), "x;'=1+1;y\n' -2\t'＠a;'\"=3;");
  EXPECT_EQ(cli::ToCsv({"=1+1", "@a", "a,\"b\"", ""}), "'=1+1,'@a,\"a,\"\"b\"\"\",\n");
}

}  // namespace
}  // namespace oncepay::test
