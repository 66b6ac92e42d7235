#include <nlohmann/json.hpp>
#include <regex>

#include "integration/fixture.h"

namespace oncepay::test {
namespace {

class Cli : public ServerTest {
 protected:
  Strings Command(const Strings& arguments) const {
    return Strings{"oncepay", "--address", servers_[0].address(), "-H", "X-User-Id: alice"} +
           arguments;
  }
  Ran Oncepay(const Strings& arguments) const { return RunProgram(Command(arguments)); }
  Ran Import(std::string_view csv) const {
    return Oncepay({"import", WriteFile(ScratchPath("payments.csv"), csv)});
  }
  const Api api_ = Start();
};

TEST_F(Cli, EveryCommandReachesItsRpc) {
  const Strings create = {
      "payments",       "create",           "--key=K",          "--amount=10.5",
      "--currency=usd", "--manual-capture", "--metadata=a=b=c", "--description=é\x1b[2J\u009b"};
  const Ran created = Oncepay(create);
  EXPECT_THAT(created.out, AllOf(HasSubstr("10.50 USD"), HasSubstr(R"(é\x1b[2J\x9b)"),
                                 Not(HasSubstr("Replayed"))));
  const auto replay = nlohmann::json::parse(Oncepay(create + Strings{"--json"}).out);
  EXPECT_EQ(replay["replayed"], true);
  EXPECT_EQ(replay["payment"]["metadata"]["a"], "b=c");
  const std::string id = replay["payment"]["id"];
  const std::vector<std::pair<Strings, std::string>> steps = {
      {{"payments", "confirm", id, "--payment-method=pm_sandbox_ok"}, "PROCESSING"},
      {{"payments", "wait", id}, "AUTHORIZED"},
      {{"payments", "capture", id, "--amount=8"}, "PROCESSING"},
      {{"payments", "wait", id}, "8.00"},
      {{"refunds", "create", id, "--amount-minor=5"}, "0.05 USD"},
      {{"refunds", "list", id}, "ref_"},
      {{"payments", "get", id}, "SUCCEEDED"},
      {{"payments", "create", "--amount=0.5", "--currency=KWD"}, "0.500 KWD"},
      {{"payments", "list", "--page-size=1", "--total", "--since=2020-01-01"},
       "Total: 3\nMore: --page-token"},
      {{"payments", "list", "--status=Succeeded"}, id},
      {{"payments", "cancel", api_.Create("other")->payment().id()}, "999 JPY"},
      {{"orders", "create", "--item=tea", "--quantity=010"}, " 10 "},
      {{"orders", "get", api_.Order("K")->order().id()}, "tea"},
      {{"keys", "lookup", "CreatePayment", "K"}, id},
      {{"keys", "void", "CreateRefund", "K"}, "VOIDED"},
      {{"events", "list"}, "payment.authorized"},
      {{"events", "watch", "--after=1", "--count=1"}, "payment.created"}};
  for (const auto& [arguments, expected] : steps) {
    const Ran ran = Oncepay(arguments);
    EXPECT_EQ(ran.exit_code, 0) << ran.err;
    EXPECT_THAT(ran.out, HasSubstr(expected)) << arguments[1];
  }
  EXPECT_THAT(Oncepay({"refunds", "get", sql_.Value("SELECT id FROM refunds")}).out, HasSubstr(id));
}

TEST_F(Cli, ExitCodesTellFailuresApart) {
  const std::string id = api_.Create("K")->payment().id();
  EXPECT_EQ(Oncepay({"payments", "capture", id}).exit_code, 1);
  EXPECT_EQ(Oncepay({"payments", "create", "--amount=1,000", "--currency=USD"}).exit_code, 2);
  for (const Strings& unset : std::vector<Strings>{{"--amount", ""},
                                                   {"--key=", "--amount=5"},
                                                   {"--reference", "--amount=5"},
                                                   {"--reference", ""},
                                                   {"--api-key=a", "--api-key-file=/dev/null"}}) {
    EXPECT_EQ(Oncepay(Strings{"refunds", "create", id} + unset).exit_code, 2) << unset[0];
  }
  EXPECT_EQ(
      RunProgram({"oncepay", "--address", servers_[0].address(), "payments", "list"}).exit_code, 3);
  EXPECT_EQ(Oncepay({"payments", "get", "pay_none"}).exit_code, 4);
  const Sql holder = Holding("LOCK orders");
  const Ran unknown = Oncepay({"orders", "create", "--item=tea", "--timeout=1s"});
  EXPECT_EQ(unknown.exit_code, 5);
  EXPECT_THAT(unknown.err, HasSubstr("again with --key "));
  servers_[0].Kill();
  EXPECT_THAT(Oncepay({"orders", "create", "--item=tea", "--timeout=1s"}).err,
              AllOf(HasSubstr("Cannot connect"), Not(HasSubstr("unknown"))));
}

TEST_F(Cli, AFileImportsTheSameHoweverItWasSaved) {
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

TEST_F(Cli, BadRowsAreReportedByLineAndTheRestGoIn) {
  const Ran ran = Import(
      "key,description,currency,amount\na,\"two\nlines\",USD,1\nb,5\" disk,USD,\"1,000\"\nc,7\" "
      "disk,USD,10,50\na,,USD,1\n,,USD,1\nd,,USD,0\ne,,XYZ,1\nf,,USD,2\n");
  EXPECT_EQ(ran.exit_code, 1);
  for (const char* report :
       {"line 4: the amount 1,000 is ambiguous", "line 5: the row has more cells",
        "line 6: line 2 has the same key", "line 7: the key is empty",
        "line 8: amount must be greater", "line 9: an amount needs a currency"})
    EXPECT_THAT(ran.err, HasSubstr(report));
  EXPECT_THAT(Import("key,amount,paymnet_method\n").err,
              HasSubstr("\"paymnet_method\" is unknown"));
  EXPECT_THAT(Import("key,amount_minor\n\"a,1\n").err, HasSubstr("line 2: a quote"));
  EXPECT_THAT(Import("key,amount_minor,description\nq,1,\"open\nr,2,\"closed\"\n").err,
              HasSubstr("line 2: a quote"));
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

TEST_F(Cli, AnInterruptedImportIsFinishedByARerunEvenAfterItsKeysExpire) {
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

}  // namespace
}  // namespace oncepay::test
