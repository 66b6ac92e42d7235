#include <nlohmann/json.hpp>

#include "integration/cli_fixture.h"
#include "support/tcp_proxy.h"

namespace oncepay::test {
namespace {

using Cli = CliTest;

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

TEST_F(Cli, TheHintForAnUnknownOutcomeIsSafeToFollowLate) {
  servers_[0].Kill();
  Server& server = servers_.emplace_back(schema_.url(), Strings{"--key-ttl=3s"});
  TcpProxy link(server.port());
  const std::string command = absl::StrCat(
      "'", Program("oncepay"), "' -H x-user-id:a orders create --item=tea --address=127.0.0.1:");
  Sql holder = Holding("LOCK orders");
  Background first(
      {"sh", "-c", absl::StrCat(command, link.port(), " --timeout=2s --key \"it's mine\"")});
  AwaitQueued(server, 1);
  link.HoldAnswers(true);
  holder.Run("COMMIT");
  ASSERT_EQ(first.process().Wait(), 5);
  const std::string output = first.output();
  const std::string hint = output.substr(output.find("--key "));
  Await("the key to expire",
        [&] { return sql_.Count("idempotency_keys WHERE expires_at > now()") == 0; });
  EXPECT_THAT(RunProgram({"sh", "-c", absl::StrCat(command, server.port(), " ", hint)}).err,
              HasSubstr("IDEMPOTENCY_KEY_EXPIRED"));
  EXPECT_EQ(sql_.Count("orders"), 1);
}

TEST_F(Cli, WaitSucceedsOnlyIfItsCallerMayGoOn) {
  const std::string failed = api_.Pay("pm_sandbox_declined", "amount: 1000 currency: 'USD'").id();
  EXPECT_EQ(Oncepay({"payments", "wait", failed}).exit_code, 0);
  EXPECT_EQ(Oncepay({"payments", "wait", failed, "--for", "Succeeded"}).exit_code, 1);
  EXPECT_EQ(Oncepay({"payments", "wait", failed, "--for", "failed"}).exit_code, 0);
  const std::string unknown =
      api_.Create("K", "amount: 1 currency: 'USD' payment_method: 'pm_sandbox_unknown'")
          ->payment()
          .id();
  EXPECT_EQ(Oncepay({"payments", "wait", unknown, "--timeout=2s"}).exit_code, 5);
}

TEST_F(Cli, AMistypedCommandIsNamedWithItsChoices) {
  EXPECT_THAT(Oncepay({"payment", "list"}).err,
              HasSubstr("\"payment\" is not a command; choose from payments, methods, refunds"));
  EXPECT_THAT(Oncepay({"payments", "lsit"}).err,
              HasSubstr("\"lsit\" is not a command; choose from create, get"));
  EXPECT_THAT(Oncepayd({"keys", "lsit"}).err,
              HasSubstr("\"lsit\" is not a command; choose from create, list"));
  EXPECT_EQ(Oncepay({"payments"}).exit_code, 2);
  EXPECT_EQ(RunProgram({"oncepay", "help"}).out, RunProgram({"oncepay", "--help"}).out);
  EXPECT_THAT(RunProgram({"oncepay", "help", "payments", "wait"}).out, HasSubstr("--for"));
}

TEST_F(Cli, APaymentInAWithdrawnCurrencyKeepsItsDecimals) {
  const std::string id = api_.Pay("pm_sandbox_ok", "amount: 5000 currency: 'EUR'").id();
  sql_.Run("UPDATE payments SET currency = 'BGN'");
  EXPECT_THAT(Oncepay({"payments", "list", "--currency=BGN", "--min-amount=50"}).out,
              HasSubstr("50.00 BGN"));
  EXPECT_THAT(Oncepay({"refunds", "create", id, "--amount=10.50"}).out, HasSubstr("10.50 BGN"));
  EXPECT_THAT(Oncepay({"payments", "create", "--amount=1", "--currency=BGN"}).err,
              HasSubstr("active ISO 4217 code"));
}

TEST_F(Cli, NoCurrencyIsGuessedForADecimalAmount) {
  EXPECT_THAT(Oncepay({"payments", "create", "--amount=49"}).err, HasSubstr("needs a currency"));
  EXPECT_EQ(sql_.Count("payments"), 0);
}

TEST_F(Cli, ShowsEveryFieldAndSpeaksInTheCurrencysUnits) {
  const std::string id =
      api_.Pay("pm_sandbox_ok",
               "amount: 5000 currency: 'USD' customer: 'cus_7' "
               "metadata { key: 'cart' value: 'c-9' } capture_method: CAPTURE_METHOD_MANUAL")
          .id();
  const std::string reference =
      api_.Wait(api_.Capture("K", id, 4200)->payment().id())->processor_reference();
  EXPECT_THAT(Oncepay({"payments", "get", id}).out,
              AllOf(HasSubstr("cus_7"), HasSubstr("metadata.cart"), HasSubstr("c-9"),
                    HasSubstr(reference), HasSubstr("42.00 USD")));
  EXPECT_THAT(Oncepay({"refunds", "create", id, "--amount=43"}).err,
              HasSubstr("42.00 USD available"));
  EXPECT_THAT(Oncepay({"events", "list", "--after=3"}).out,
              ::testing::ContainsRegex("succeeded.* 42.00 USD"));
}

}  // namespace
}  // namespace oncepay::test
