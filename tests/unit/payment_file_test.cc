#include "cli/payment_file.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"

namespace oncepay::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Each row as its amount, "total", or why it is refused.
std::vector<std::string> Read(const std::string& rows,
                              const std::string& header = "key,amount,currency\n",
                              const std::string& currency = "") {
  const std::string text = header + rows;
  auto file = cli::PaymentFile::Open(text, currency);
  if (!file.ok()) return {std::string(file.status().message())};
  std::vector<std::string> read;
  while (const auto row = file->Next()) {
    const auto* item = std::get_if<cli::Item>(&row->content);
    const auto* fault = std::get_if<absl::Status>(&row->content);
    if (item != nullptr && !row->doubt.ok()) fault = &row->doubt;
    read.push_back(fault  ? std::string(fault->message())
                   : item ? absl::StrCat(item->request().amount())
                          : "total");
  }
  return read;
}

TEST(PaymentFiles, DoubtIdentifiersThatASpreadsheetRewritesOrHasRewritten) {
  const std::vector<std::array<std::string, 2>> before_and_after = {
      {"1-2", "2-Jan"},
      {"1/2", "01/02/26"},
      {"1.2", "01. Feb"},
      {"MAR-1", "1-mars"},
      {"SEPT2", "9月2日"},
      {"2026-0001", "Jan-26"},
      {"2026-03-01T10:00:00Z", "01.03.2026 10:00"},
      {"10:30", "10:30:00 AM"},
      {"1E5", "1.00E+05"},
      {"1.23E+15", "7700001234567890000"},
      {"7.7E11", "007700001234567890"},
      {"7,70001e+011", "770001000000"},
      {"1.10", "1.1"},
      {"１２３", "770\u202f000\u202f123"},
      {".50", "0,5"},
      {"(12)", "1001.0"},
      {"5%", "$5.00"},
      {"true", "WAHR"},
      {"+49-30-1234", "-1215"},
      {"=A1", "#REF!"},
      {"'00123", "####"}};
  for (const auto& forms : before_and_after) {
    for (const std::string& form : forms) {
      const std::string cell = '"' + form + '"';
      EXPECT_THAT(Read("k,1,USD," + cell, "key,amount,currency,reference\n"),
                  ElementsAre(HasSubstr("the reference " + form + " looks like")));
    }
  }
  EXPECT_THAT(Read("1-2,1,USD"), ElementsAre(HasSubstr("the key 1-2 looks like")));
  for (const std::string kept :
       {"00123", "0", "770000123456", "123456789012345", "7700001234567891", "#4001", "inv-1-2",
        "t-2", "e5", "12e4567", "2026-0042", "123-456", "MAR", "march-rent-1", "-V1StGX", "1-2-3-4",
        "01234567-0123-4123-8123-012345678901"})
    EXPECT_THAT(Read(kept + ",1,USD"), ElementsAre("100")) << kept;
}

TEST(PaymentFiles, DoubtNumbersThatDifferOnlyByLeadingZeros) {
  EXPECT_THAT(Read("00123,1,USD\n1230,2,USD\n123,3,USD"),
              ElementsAre(HasSubstr("line 4 has the key 00123 too, but for leading zeros"), "200",
                          HasSubstr("line 2 has the key 123 too")));
  EXPECT_THAT(Read("07,1,\nb,2,7", "key,amount_minor,reference\n"),
              ::testing::Each(HasSubstr("has the reference")));
  EXPECT_THAT(Read("07,1,USD\n7,1,USD\n7,1,USD"),
              ElementsAre(HasSubstr("zeros"), HasSubstr("same key"), HasSubstr("same key")));
}

TEST(PaymentFiles, IgnoreOtherColumnsButNoNearMiss) {
  for (const std::string other :
       {"Remarks", "Customer Name", "Date", "Account", "Note,Note", "備考"}) {
    const std::string cells = other == "Note,Note" ? "x,y" : "x";
    EXPECT_THAT(Read("a,1," + cells, "key,amount_minor," + other + "\n"), ElementsAre("1"))
        << other;
  }
  for (const std::string miss :
       {"curency", "Currency Code", "Ref.", "refrence", "Costumer", "customer_id", "PaymentMethod",
        "payment method token", "capture", "descripton", "metadata_order", "meta.order",
        "off session", "Manual-Capture"})
    EXPECT_THAT(Read("a,1,x", "key,amount_minor," + miss + "\n"),
                ElementsAre(HasSubstr('"' + miss + "\" is unknown")));
  EXPECT_THAT(Read("a,1,EUR\nb,1,USD", "key,amount,Währung\n", "EUR"),
              ElementsAre("100", HasSubstr("holds USD; call it currency")));
  EXPECT_THAT(Read("a,1,pm_1", "key,amount_minor,Card\n"),
              ElementsAre(HasSubstr("call it payment_method")));
  EXPECT_THAT(Read("a,1,cus_1", "key,amount_minor,Kunde\n"),
              ElementsAre(HasSubstr("call it customer")));
  EXPECT_THAT(Read("a,10.50", "key,amount\n"), ElementsAre(HasSubstr("needs a currency")));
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
  EXPECT_EQ(cli::TextCell("x;=1+1;y\n -2\t＠a;\"=3;"), "x;'=1+1;y\n' -2\t'＠a;'\"=3;");
  EXPECT_EQ(cli::ToCsv({cli::TextCell("=1+1"), "a,\"b\"", ""}), "'=1+1,\"a,\"\"b\"\"\",");
}

TEST(Csv, KeepsTextAsText) {
  for (const std::string text : {"00123", " 00123", "12 ", ".50", "MAR-1", "TRUE", " vrai", "1E5",
                                 "12-1", "770000123456", "5 €", "3 PM"})
    EXPECT_EQ(cli::TextCell(text), "'" + text);
  for (const std::string text : {"", "123", "inv-00123", "March", "5 teapots"})
    EXPECT_EQ(cli::TextCell(text), text);
}

}  // namespace
}  // namespace oncepay::test
