#include <nlohmann/json.hpp>

#include "absl/strings/str_split.h"
#include "integration/cli_fixture.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;
using ::testing::ContainsRegex;
using BackOfficeCli = CliTest;

Strings LinesOf(const std::string& text, std::string_view end = "\n") {
  return absl::StrSplit(text, end, absl::SkipEmpty());
}

TEST_F(BackOfficeCli, AllPagesComeAsOneTableOrOneDocument) {
  for (int i = 0; i < 5; ++i)
    ASSERT_TRUE(
        api_.Create(Key(i), absl::StrCat("amount: ", 1000 + i, " currency: 'USD' customer: 'cus_1'",
                                         i == 0 ? " description: 'last'" : ""))
            .ok());
  const Strings list = {"payments", "list", "--all", "--page-size=2", "--customer", " cus_1"};
  const Strings table = LinesOf(Oncepay(list).out);
  ASSERT_THAT(table, SizeIs(6));
  EXPECT_EQ(table[5].find("last"), table[0].find("DESCRIPTION"));
  const Json document =
      Json::parse(Oncepay(list + Strings{"--json", "--total", "--currency=usd",
                                         "--min-amount=10,01", "--max-amount=10.03"})
                      .out);
  EXPECT_THAT(document["payments"], SizeIs(3));
  EXPECT_EQ(document["total_size"], 3);
  EXPECT_EQ(Oncepay(list + Strings{"--currency=USD", "--max-amount=0"}).exit_code, 2);
  EXPECT_THAT(Oncepay(list + Strings{"--min-amount=10"}).err, HasSubstr("--currency"));
  EXPECT_THAT(
      Json::parse(Oncepay({"events", "list", "--all", "--page-size=2", "--json"}).out)["events"],
      SizeIs(5));
  EXPECT_EQ(Oncepay({"refunds", "list", "--all", "--json"}).out, "{\"refunds\":[]}\n");
  EXPECT_EQ(Oncepay({"payments", "history", "pay_none"}).exit_code, 4);
  EXPECT_EQ(Oncepayd({"operations", "list", "--json"}).out, "[]\n");
}

TEST_F(BackOfficeCli, MonthsAndDaysAreThoseOfTheTimeZone) {
  api_.Pay("pm_sandbox_ok", "amount: 1050 currency: 'USD'");
  // Half past midnight on the first of April in Berlin, which has just changed its clocks.
  sql_.Run(
      "UPDATE payments SET created_at = '2026-03-31 22:30Z', captured_at = '2026-03-31 22:30Z'");
  const auto count = [&](const Strings& flags) {
    return Json::parse(Oncepay(Strings{"payments", "list", "--json"} + flags).out)["payments"]
        .size();
  };
  EXPECT_EQ(count({"--during=2026-03"}), 1);
  EXPECT_EQ(count({"--during", " 2026-03-31 "}), 1);
  EXPECT_EQ(count({"--since=2026-04"}), 0);
  EXPECT_EQ(count({"--during=2026-03", "--time-zone", "europe/berlin"}), 0);
  EXPECT_EQ(count({"--from=2026-04", "--to=2026-04-02", "--time-zone=Europe/Berlin"}), 1);
  EXPECT_EQ(count({"--until=2026-04-01T00:30:00+02:00"}), 0);
  const Ran summary =
      Oncepay({"report", "summary", "--during=2026-04", "--time-zone=Europe/Berlin"});
  EXPECT_THAT(summary.out, ContainsRegex("USD +10.50 +0.00 +0.00 +0.00 +10.50"));
  EXPECT_THAT(summary.err,
              HasSubstr("from 2026-04-01T00:00:00+02:00 to before 2026-05-01T00:00:00+02:00"));
  EXPECT_THAT(Oncepay({"export", "payments", "--time-zone=Asia/Tokyo"}).out,
              ContainsRegex(",2026-04-01 07:30:00\\+09:00,.*,Asia/Tokyo\r\n"));
  for (const Strings& flags : std::vector<Strings>{{"--during=2026-02-30"},
                                                   {"--during=26-03"},
                                                   {"--from=03/04/2026"},
                                                   {"--from=2026-03", "--to=2026-03"},
                                                   {"--during=2026-03", "--to=2026-05"},
                                                   {"--time-zone=Mars"}})
    EXPECT_EQ(Oncepay(Strings{"report", "summary"} + flags).exit_code, 2) << flags[0];
}

TEST_F(BackOfficeCli, ZonesAreTheSystemsUnlessItHasNoneOrOlderOnes) {
  const std::filesystem::path zones = ScratchPath("zoneinfo");
  const auto january = [&](const std::string& zone) {
    return RunProgram(Command({"report", "summary", "--during=2020-01", "--time-zone", zone}),
                      {"TZDIR=" + zones.string()})
        .err;
  };
  EXPECT_THAT(january("America/Winnipeg"), HasSubstr("from 2020-01-01T00:00:00-06:00"));

  // RFC 8536: no transitions, and one type, which is five hours west and called EST.
  const std::string always_eastern =
      "TZif" + std::string(32, '\0') + std::string("\0\0\0\1\0\0\0\4\xFF\xFF\xB9\xB0\0\0EST\0", 18);
  std::filesystem::create_directories(zones / "America");
  for (const std::string zone : {"America/Winnipeg", "America/New_Town"}) {
    WriteFile(zones / zone, always_eastern);
    EXPECT_THAT(january(zone), HasSubstr("from 2020-01-01T00:00:00-05:00"));
  }
  WriteFile(zones / "tzdata.zi", "# version 2999a\n");
  EXPECT_THAT(january("america/winnipeg"), HasSubstr("from 2020-01-01T00:00:00-05:00"));
  WriteFile(zones / "tzdata.zi", "# version 2019a\n");
  EXPECT_THAT(january("America/Winnipeg"), HasSubstr("from 2020-01-01T00:00:00-06:00"));
  EXPECT_THAT(january(zones / "America/Winnipeg"), HasSubstr("must be a name"));
}

TEST_F(BackOfficeCli, CsvHasTheLocalesDecimalMarkAndADelimiterToGoWithIt) {
  const std::filesystem::path locale = ScratchPath("comma");
  RunProgram(
      {"localedef", "--force", "--inputfile",
       WriteFile(
           ScratchPath("comma.def"),
           "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n"),
       locale});
  const auto run = [&](const Strings& arguments) {
    return RunProgram(Command(arguments), {"LOCPATH=" + locale.parent_path().string(),
                                           "LC_ALL=", "LC_NUMERIC=" + locale.filename().string()});
  };
  const std::string results = ScratchPath("results.csv");
  run({"import", "--results", results,
       WriteFile(ScratchPath("a.csv"),
                 "key,amount,currency,description\n007,12.345,KWD,\"a,=1\"\n")});
  EXPECT_THAT(ReadFile(results),
              ContainsRegex("\n2;'007;created;pay_\\w+;PENDING;\"12,345\";KWD;\n"));
  EXPECT_THAT(
      run({"export", "payments"}).out,
      AllOf(StartsWith("\xEF\xBB\xBFid;created;"),
            HasSubstr("+00:00;PENDING;KWD;\"12,345\";\"0,000\";"), HasSubstr(";'007;\"a,'=1\";")));
  EXPECT_THAT(run({"export", "payments", "--decimal-mark=point"}).out, HasSubstr(",KWD,12.345,"));
  EXPECT_THAT(Oncepay({"export", "payments", "--decimal-mark=,"}).out, HasSubstr(";\"12,345\";"));
  EXPECT_EQ(Oncepay({"export", "payments", "--decimal-mark=x"}).exit_code, 2);
}

TEST_F(BackOfficeCli, ASummarySaysWhenItIsNotFinal) {
  EXPECT_THAT(Oncepay({"report", "summary"}).err, HasSubstr("not final: give them an end"));
  EXPECT_THAT(Oncepay({"report", "summary", "--during=2999-01"}).err,
              HasSubstr("not final: that time has not ended"));
}

TEST_F(BackOfficeCli, APayoutEndsAtWhatReachedTheBank) {
  api_.Pay("pm_sandbox_ok", "amount: 8000 currency: 'EUR' reference: '0042'");
  ASSERT_EQ(Oncepayd({"reconcile", "--processor=sandbox", "--from=2020-01"}).exit_code, 0);
  EXPECT_THAT(Oncepay({"report", "payout", api_.Settlements()->settlements(0).payout()}).out,
              ::testing::EndsWith("Paid out to the bank: 77.60 EUR.\n"));
}

TEST_F(BackOfficeCli, ASettlementHasItsPaymentsReference) {
  api_.Pay("pm_sandbox_ok", "amount: 8000 currency: 'EUR' reference: '0042'");
  ASSERT_EQ(Oncepayd({"reconcile", "--processor=sandbox", "--from=2020-01"}).exit_code, 0);
  EXPECT_THAT(Oncepay({"report", "settlements"}).out, HasSubstr(" 0042\n"));
  EXPECT_THAT(Oncepay({"export", "settlements"}).out, HasSubstr(",'0042,UTC\r\n"));
}

TEST_F(BackOfficeCli, AnEmptyFilterIsRefusedRatherThanListEverything) {
  for (const char* filter : {"--customer", "--reference", "--processor-reference", "--metadata",
                             "--status", "--currency", "--min-amount", "--from", "--during"}) {
    for (const Strings& list : {Strings{"payments", "list"}, Strings{"export", "payments"}})
      EXPECT_EQ(Oncepay(list + Strings{filter, ""}).exit_code, 2) << filter;
  }
  EXPECT_EQ(Oncepay({"payments", "list", "--customer="}).exit_code, 2);
  EXPECT_EQ(Oncepay({"refunds", "list", ""}).exit_code, 2);
  EXPECT_EQ(Oncepay({"report", "payout", ""}).exit_code, 2);
}

TEST_F(BackOfficeCli, AnExportKeepsTextAsTextAndAmountsAsNumbers) {
  const pb::Payment payment =
      api_.Pay("pm_sandbox_ok", R"(amount: 1050 currency: 'USD' reference: '00123' customer: '@cmd'
      description: ' =1+1, "茶"\n\033[2J' metadata { key: 'b' value: '-2' } metadata { key: 'a' value: '1' })");
  ASSERT_EQ(Oncepay({"refunds", "create", payment.id(), "--amount=0.05", "--reference=12-1",
                     "--reason", "+49 30 1234"})
                .exit_code,
            0);
  Await("the refund", [&] { return api_.Get(payment.id())->refunded_amount() == 5; });
  ASSERT_EQ(Oncepayd({"reconcile", "--processor=sandbox", "--from=2020-01"}).exit_code, 0);

  const Ran ran = Oncepay({"export", "payments"});
  const Strings rows = LinesOf(ran.out, "\r\n");
  ASSERT_THAT(rows, SizeIs(2));
  EXPECT_THAT(rows[0], StartsWith("\xEF\xBB\xBFid,created,status,currency,amount,"));
  EXPECT_THAT(rows[1], AllOf(HasSubstr(",SUCCEEDED,USD,10.50,10.50,0.05,0.00,"),
                             HasSubstr(",'00123,\"' =1+1, \"\"茶\"\"\n\\x1b[2J\",'@cmd,"),
                             HasSubstr(R"(,"{""a"":""1"",""b"":""-2""}",sandbox,,UTC)")));
  EXPECT_THAT(ran.err, HasSubstr("Rows exported: 1,"));
  EXPECT_THAT(Oncepay({"export", "refunds"}).out, HasSubstr(",'12-1,'+49 30 1234,"));
  EXPECT_THAT(Oncepay({"export", "settlements"}).out,
              HasSubstr(",refund,USD,-0.05,0.00,-0.05,po_sandbox_"));
  EXPECT_THAT(LinesOf(Oncepay({"export", "disputes"}).out), SizeIs(1));

  const Ran full =
      RunProgram(Strings{"bash", "-c", "\"$@\" >/dev/full", "bash", Program("oncepay"), "--address",
                         servers_[0].address(), "-H", "X-User-Id: alice", "export", "payments"});
  EXPECT_EQ(full.exit_code, 5);
  EXPECT_THAT(full.err, HasSubstr("incomplete"));
  EXPECT_EQ(Oncepay({"report", "payout", "po_none"}).exit_code, 4);
}

TEST_F(BackOfficeCli, RedactingACustomerGoesOnPastOpenWork) {
  const std::string erika = "amount: 1 customer: 'cus_Erika' ";
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(api_.Create(Key(i), erika).ok());
  const std::string open =
      api_.Create("open", erika + "currency: 'USD' payment_method: 'pm_sandbox_unknown'")
          ->payment()
          .id();
  ASSERT_TRUE(api_.Create("max", "amount: 1 customer: 'cus_Max'").ok());
  ASSERT_TRUE(api_.As("bob").Create("K", erika).ok());
  const Ran ran = Oncepay({"payments", "redact", "--customer=cus_Erika"});
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_EQ(ran.out, "3 redacted, 1 left\n");
  EXPECT_THAT(ran.err, HasSubstr(open + ": This payment is PROCESSING"));
  for (const Strings& flags :
       std::vector<Strings>{{}, {"--customer", ""}, {open, "--customer=cus_Max"}})
    EXPECT_EQ(Oncepay(Strings{"payments", "redact"} + flags).exit_code, 2);
  EXPECT_EQ(sql_.Count("payments WHERE customer <> ''"), 3);
}

}  // namespace
}  // namespace oncepay::test
