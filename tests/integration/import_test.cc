#include <fstream>

#include "integration/cli_fixture.h"

namespace oncepay::test {
namespace {

class Imports : public CliTest {
 protected:
  Ran Import(std::string_view csv, const Strings& flags = {}) const {
    return Oncepay(Strings{"import", WriteFile(ScratchPath("payments.csv"), csv)} + flags);
  }
};

TEST_F(Imports, AFileImportsTheSameHoweverItWasSaved) {
  EXPECT_EQ(Import("key,amount,currency,description,metadata.Tag\na,1234.50,EUR,\"5\"\" \\ "
                   "disk,\nnew\",x\nb,7,JPY,,\n")
                .out,
            "2 created (1234.50 EUR, 7 JPY), 0 already there, 0 refused\n");
  EXPECT_EQ(
      sql_.Value("SELECT description || (metadata ->> 'Tag') FROM payments WHERE reference = 'a'"),
      "5\" \\ disk,\nnewx");
  for (const char* saved :
       {"\xEF\xBB\xBFKey;Amount;Currency;Description;Metadata.Tag;\r\n a ;1.234,50 €;eur;\"5\"\" "
        "\\ disk,\r\nnew\";x;\r\nb;7,00;JPY;;;\r\n;;;;;\r\n",
        "\rcurrency\tIdempotency "
        "Key\tamount\tmetadata.Tag\tdescription\rEUR\ta\t1,234.5\tx\t\"5\"\" \\ "
        "disk,\rnew\"\rJPY\tb\t¥7\t\t"}) {
    EXPECT_EQ(Import(saved).out, "0 created, 2 already there, 0 refused\n");
  }
  EXPECT_EQ(sql_.Count("payments"), 2);
}

TEST_F(Imports, BadRowsAreReportedByLineAndTheRestGoIn) {
  const Ran ran = Import(
      "key,description,currency,amount\na,\"two\nlines\",USD,1\nb,5\" disk,USD,\"1,000\"\nc,7\" "
      "disk,USD,10,50\nc,,USD,1\n,,USD,1\nd,,USD,0\ne,,XYZ,1\nf,,USD,2\n");
  EXPECT_EQ(ran.exit_code, 1);
  for (const char* report :
       {"line 4: the amount 1,000 is ambiguous", "line 5: line 6 has the same key",
        "line 6: line 5 has the same key", "line 7: the key is empty",
        "line 8: amount must be greater", "line 9: an amount needs a currency"})
    EXPECT_THAT(ran.err, HasSubstr(report));
  EXPECT_THAT(Import("key,amount,paymnet_method\n").err,
              HasSubstr("\"paymnet_method\" is unknown"));
  EXPECT_THAT(Import("key,amount_minor\n\"a,1\n").err, HasSubstr("line 2: a quote"));
  EXPECT_THAT(Import("key,amount_minor,description\nq,1,\"open\nr,2,\"closed\"\n").err,
              HasSubstr("line 2: a quote"));
  EXPECT_THAT(Import("key,currency,amount\nq,USD,10,50").err,
              HasSubstr("line 2: the row has more cells"));
  EXPECT_THAT(Import("key,amount_minor,description\nq,12").err,
              HasSubstr("line 2: the row has fewer cells"));
  EXPECT_THAT(Import("key,amount,currency\nf,3,USD\n").err,
              HasSubstr("a new key would pay it again"));
  EXPECT_THAT(Import("key,amount_minor\n\xe9,1\n").err, HasSubstr("UTF-8"));
  ExpireKeys();
  EXPECT_THAT(Import("key,amount,currency,customer\nf,2,USD,cus_other\n").err,
              HasSubstr("differs from this row"));
  EXPECT_EQ(sql_.Count("payments"), 2);
}

TEST_F(Imports, AnInterruptedImportIsFinishedByARerunEvenAfterItsKeysExpire) {
  std::string csv = "key,amount_minor\n";
  for (int i = 0; i < 1200; ++i) absl::StrAppend(&csv, Key(i), ",100\n");
  const std::string path = WriteFile(ScratchPath("payments.csv"), csv);
  EXPECT_THAT(Oncepay({"import", path, "--dry-run"}).out, StartsWith("1200 readable"));
  ASSERT_TRUE(api_.Void(Key(1100)).ok());
  {
    const Sql holder = Holding("SELECT 1 FROM idempotency_keys WHERE user_id = 'alice' FOR UPDATE");
    Background interrupted(Command({"import", path}));
    interrupted.AwaitOutput("1000 of 1200 rows");
    interrupted.process().Signal(SIGINT);
    EXPECT_NE(interrupted.process().Wait(), 0);
    servers_[0].Kill();
  }
  servers_[0].Start();
  ASSERT_LT(sql_.Count("payments"), 1200);
  ExpireKeys();
  EXPECT_EQ(Oncepay({"import", path}).exit_code, 0);
  EXPECT_EQ(Oncepay({"import", path, "--json"}).out,
            "{\"created\":0,\"existing\":1200,\"refused\":0}\n");
  EXPECT_EQ(sql_.Count("payments"), 1200);
}

TEST_F(Imports, ATotalIsNamedAndLeftOutAndARoundedKeyPaysNothing) {
  const Ran ran = Import(
      "March\nkey,amount,currency\n770000123456,10.00,USD\nt-2,20.00,USD\nTotal,30.00,USD\n");
  EXPECT_EQ(ran.exit_code, 0);
  EXPECT_THAT(ran.err, HasSubstr("line 5: this is a total"));
  EXPECT_EQ(Import("key,amount,currency\n7.7E+11,10.00,USD\nt-2,20.00,USD\n").out,
            "0 created, 1 already there, 1 refused\n");
  EXPECT_EQ(sql_.Count("payments"), 2);
}

TEST_F(Imports, ANumberThatLostOrGainedLeadingZerosIsRefusedNamingTheOther) {
  const std::string header = "key,reference,amount,currency\n";
  const std::string first = header + "00123,,1,USD\n45,,2,USD\na,0067,3,USD\n";
  ASSERT_EQ(Import(first).exit_code, 0);
  ASSERT_TRUE(api_.As("bob").Create("K", "amount: 1 reference: '089'").ok());
  api_.Pay("pm_sandbox_declined", "amount: 1 currency: 'USD' reference: '0089'");
  ExpireKeys();
  const Ran saved = Import(header + "123,,1,USD\n045,,2,USD\na,67,3,USD\n89,,4,USD\n");
  EXPECT_EQ(saved.out, "1 created (4.00 USD), 0 already there, 3 refused\n");
  EXPECT_THAT(
      saved.err,
      AllOf(HasSubstr("line 2: the key 123 differs only by leading zeros from 00123, the "
                      "reference of " +
                      sql_.Value("SELECT id FROM payments WHERE reference = '00123'")),
            HasSubstr("line 3: the key 045 differs only by leading zeros from 45,"),
            HasSubstr("line 4: the reference 67 differs only by leading zeros from 0067,")));
  EXPECT_EQ(Import(first).out, "0 created, 3 already there, 0 refused\n");
}

TEST_F(Imports, TheKeyZeroIsNotTakenForAMissingReference) {
  ASSERT_TRUE(api_.Create("K").ok());
  EXPECT_EQ(Import("key,amount,currency\n0,1,USD\n").exit_code, 0);
  EXPECT_THAT(Import("key,amount,currency\n000,1,USD\n").err, HasSubstr("leading zeros from 0,"));
}

TEST_F(Imports, LostZerosAreFoundInEveryBatch) {
  const auto file = [](std::string_view zeros) {
    std::string csv = "key,reference,amount,currency\n";
    for (int i = 1; i <= 600; ++i)
      absl::StrAppend(&csv, zeros, i, ",", zeros, 1000 + i, ",1,USD\n");
    return csv;
  };
  ASSERT_EQ(Import(file("00")).exit_code, 0);
  EXPECT_EQ(Import(file("")).out, "0 created, 0 already there, 600 refused\n");
}

TEST_F(Imports, AKeyThatASpreadsheetRewritesPaysNothingButItsEarlierPaymentCounts) {
  std::string csv = "key,amount,currency,description\n";
  const Strings keys = {"1-2", "MAR-1", "1E5", "1234567890123450000", "007", "7"};
  for (const std::string& key : keys) csv += key + ",1,USD,Tea\n";
  EXPECT_EQ(Import(csv, {"--dry-run"}).out, "0 readable, 6 refused\n");
  EXPECT_EQ(Import(csv).out, "0 created, 0 already there, 6 refused\n");
  for (const std::string& key : keys) {
    const std::string request = "amount: 100 currency: 'USD' description: 'Tea' reference: '";
    ASSERT_TRUE(api_.Create(key, absl::StrCat(request, key, "'")).ok());
  }
  EXPECT_EQ(Import(csv).out, "0 created, 6 already there, 0 refused\n");
  ExpireKeys();
  ASSERT_TRUE(api_.Redact("K", api_.List("reference: '1E5'")->payments(0).id()).ok());
  ASSERT_TRUE(api_.Cancel("K", api_.List("reference: 'MAR-1'")->payments(0).id()).ok());
  EXPECT_EQ(Import(csv).out, "0 created, 5 already there, 1 refused\n");
  const Ran saved = Import("key,amount,currency\n2-Jan,1,USD\n1.00E+05,1,USD\n1-2,2,USD\n");
  EXPECT_EQ(saved.out, "0 created, 0 already there, 3 refused\n");
  EXPECT_THAT(saved.err, HasSubstr("line 4: its key or reference belongs to pay_"));
  EXPECT_EQ(sql_.Count("payments"), 6);
}

TEST_F(Imports, AnotherColumnIsNamedAsIgnoredAndANearMissIsRefused) {
  const Ran ran = Import("key,Remarks,amount,currency\na,call first,\"₹1,23,456.00\",INR\n");
  EXPECT_EQ(ran.exit_code, 0);
  EXPECT_EQ(ran.err, "The column \"Remarks\" is ignored.\n");
  const Ran missed = Import("key,amount,curency\nb,1,USD\n", {"--currency=EUR"});
  EXPECT_EQ(missed.exit_code, 2);
  EXPECT_THAT(missed.err, HasSubstr("\"curency\" is unknown; call it currency"));
  EXPECT_EQ(sql_.Value("SELECT string_agg(amount::text, ' ') FROM payments"), "12345600");
}

TEST_F(Imports, ACustomerWithoutAPaymentMethodIsSaidToChargeNobody) {
  const std::string csv =
      "key,amount,currency,customer,payment_method\na,1,USD,cus_1,pm_sandbox_ok\nb,1,USD,cus_1,\n";
  const std::string why = "a customer without a payment method charges nobody";
  EXPECT_THAT(Import(csv, {"--dry-run"}).err, StartsWith("line 3: " + why));
  EXPECT_THAT(Import(csv).err, StartsWith("line 3: " + why));
  EXPECT_THAT(
      Oncepay({"payments", "create", "--amount=1", "--currency=USD", "--customer=cus_1"}).err,
      HasSubstr(why));
}

TEST_F(Imports, ADryRunRefusesExactlyWhatTheServerWould) {
  const auto text = [](size_t length) { return std::string(length, 'x'); };
  std::string csv =
      "key,amount_minor,currency,description,reference,customer,metadata." + text(40) + "\n";
  csv += absl::StrCat(text(255), ",1,USD,", text(1000), ",,", text(255), ",", text(500), "\n");
  const std::vector<std::pair<std::string, std::string>> refused = {
      {"a,0,USD,,,,", "amount: 0"},
      {"b,1,XYZ,,,,", "amount: 1 currency: 'XYZ'"},
      {"c,1,USD," + text(1001) + ",,,", "amount: 1 description: '" + text(1001) + "'"},
      {"d,1,USD,," + text(256) + ",,", "amount: 1 reference: '" + text(256) + "'"},
      {"e,1,USD,,,4242 4242 4242 4242,", "amount: 1 customer: '4242 4242 4242 4242'"},
      {"f,1,USD,,,," + text(501), "amount: 1 metadata { key: 'a' value: '" + text(501) + "' }"}};
  for (const auto& [row, request] : refused) {
    csv += row + "\n";
    EXPECT_EQ(api_.Create("K", request).outcome(), kInvalidField);
  }
  csv += "é,1,USD,,,,\n\"g,h\",1,USD,,,,\n";
  const Ran dry = Import(csv, {"--dry-run"});
  const Ran real = Import(csv);
  EXPECT_EQ(dry.out, "1 readable (0.01 USD), 8 refused\n");
  EXPECT_EQ(real.out, "1 created (0.01 USD), 0 already there, 8 refused\n");
  EXPECT_EQ(dry.err, real.err);
}

TEST_F(Imports, ChargesAreSaidToBeUnderWayAndCanBeWaitedFor) {
  const std::string header = "key,amount_minor,payment_method,currency\n";
  const std::string csv = header + "a,1,pm_sandbox_ok,JPY\n@b,2,pm_sandbox_declined,JPY\nc,0,,\n";
  EXPECT_THAT(Import(csv).out, HasSubstr("Charges under way: 2."));
  const std::string results = ScratchPath("results.csv");
  const Ran waited = Import(csv + "d,4,pm_sandbox_ok,JPY\n", {"--wait", "--results", results});
  EXPECT_THAT(waited.out, HasSubstr("\n1 failed, 2 succeeded\n"));
  EXPECT_THAT(ReadFile(results),
              ::testing::MatchesRegex("line,key,result,payment_id,status,amount,currency,detail\n"
                                      "2,a,existing,pay_\\w+,SUCCEEDED,1,JPY,\n"
                                      "3,'@b,existing,pay_\\w+,FAILED,2,JPY,card_declined\n"
                                      "4,c,refused,,,,,amount must be greater than zero\n"
                                      "5,d,created,pay_\\w+,SUCCEEDED,4,JPY,\n"));
  EXPECT_EQ(Import(header + "e,1,pm_sandbox_declined,JPY", {"--wait"}).exit_code, 1);
  EXPECT_EQ(Import(header + "f,1,pm_sandbox_unknown,JPY", {"--wait", "--timeout=2s"}).exit_code, 5);
  const std::string path = WriteFile(ScratchPath("own.csv"), csv);
  EXPECT_EQ(Oncepay({"import", path, "--results", path}).exit_code, 2);
  EXPECT_EQ(ReadFile(path), csv);
}

TEST_F(Imports, TheLargestFileFitsIn200MegabytesAndALargerOneIsNotRead) {
  constexpr size_t kLimit = size_t{64} << 20;
  std::string csv = "key,amount_minor\n";
  int rows = 0;
  for (; csv.size() < kLimit - 20; ++rows) absl::StrAppend(&csv, "k", rows, ",1\n");
  const std::string path = WriteFile(ScratchPath("large.csv"), csv);
  Background import(Command({"import", path, "--dry-run"}));
  int64_t peak_kilobytes = 0;
  while (import.process().IsRunning()) {
    const std::string status = ReadFile(absl::StrCat("/proc/", import.process().pid(), "/status"));
    // Until its exec, the child is a copy of this program.
    if (const size_t at = status.find("VmHWM:");
        at != std::string::npos && status.starts_with("Name:\toncepay\n"))
      peak_kilobytes = std::stoll(status.substr(at + 6, 32));
    absl::SleepFor(absl::Milliseconds(20));
  }
  EXPECT_THAT(import.output(), HasSubstr(absl::StrCat(rows, " readable")));
  std::cout << rows << " rows, peak " << peak_kilobytes / 1000 << " MB\n";
  if (kMemoryIsMeasurable) {
    EXPECT_THAT(peak_kilobytes, AllOf(::testing::Gt(64'000), ::testing::Lt(195'000)));
  }
  std::filesystem::resize_file(path, size_t{1} << 40);
  EXPECT_THAT(Oncepay({"import", path}).err, HasSubstr("larger than 64 MiB"));
}

}  // namespace
}  // namespace oncepay::test
