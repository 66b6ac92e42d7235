#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "integration/stripe_fixture.h"
#include "interop/peers.h"

namespace oncepay::test {
namespace {

using StripeSdk = StripeTest;

// All that Stripe would see, but for the ids that differ from run to run.
std::vector<nlohmann::json> Transcript(std::vector<StripeFake::Request> requests) {
  std::vector<nlohmann::json> transcript;
  for (StripeFake::Request& request : requests) {
    if (request.form.contains("metadata[oncepay_id]"))
      request.form["metadata[oncepay_id]"] = "local";
    transcript.push_back({request.method, request.path, request.form, request.version,
                          request.content_type, request.key.empty()});
  }
  return transcript;
}

std::vector<nlohmann::json> Transcript(StripeFake& stripe) {
  std::vector<StripeFake::Request> requests = stripe.requests();
  requests.push_back(stripe.requests("list_events").at(0));
  return Transcript(std::move(requests));
}

std::string RunSdk(std::string_view script, const Strings& arguments) {
  const Ran sdk =
      RunProgram(Strings{Interop("node"),
                         absl::StrCat(ONCEPAY_SOURCE_DIR "/tests/interop/stripe_sdk/", script)} +
                 arguments);
  EXPECT_EQ(sdk.exit_code, 0) << sdk.err;
  return sdk.out;
}

TEST_F(StripeSdk, ReconciliationAsksAsStripesOwnSdkDoes) {
  const Api api = StartWithStripe();
  api.Pay("pm_card_visa");
  ASSERT_EQ(servers_[0].Terminate(), 0);
  stripe_.Edit([](StripeBook& book) {
    book.balance.PayOut();
    book.balance.lines[0].is_hidden = true;
  });
  ASSERT_EQ(
      Oncepayd(Strings{"reconcile", "--from=2020-01", "--to=2100-01"} + stripe_.Flags()).exit_code,
      1);
  StripeFake theirs;
  theirs.Edit([&](StripeBook& book) { book = stripe_.book(); });
  RunSdk("lines.js", {theirs.url(), std::string(StripeFake::kApiKey)});
  const auto ours = stripe_.requests("list_balance_transactions");
  // The first was the server's, and the last repeats the one before.
  ASSERT_THAT(ours, SizeIs(5));
  EXPECT_EQ(Transcript({ours.begin() + 1, ours.end() - 1}),
            Transcript(theirs.requests("list_balance_transactions")));
  EXPECT_EQ(Transcript(stripe_.requests("get_payout")), Transcript(theirs.requests("get_payout")));
}

TEST_F(StripeSdk, TheAdapterSendsWhatStripesOwnSdkSendsAndAcceptsItsSignature) {
  const std::string description = "Tea & 100% café = +1";
  const auto add_customer = [](StripeBook& book) { book.AddCustomer("cus_1"); };
  stripe_.Edit(add_customer);
  const Api api = StartWithStripe({"--action-timeout=100ms"});
  const auto authorize = [&](const std::string& card, const std::string& more) {
    return api
        .Pay(card,
             "amount: 1000 currency: 'USD' customer: 'cus_1' capture_method: CAPTURE_METHOD_MANUAL "
             "description: '" +
                 description + "' " + more)
        .id();
  };
  ASSERT_TRUE(
      api.Wait(api.Cancel("K", authorize("pm_card_visa", "off_session: true"))->payment().id())
          .ok());
  // A lost answer makes the adapter read.
  stripe_.Inject("capture", Fault::kLoseAnswer);
  stripe_.Inject("refund", Fault::kLoseAnswer);
  const std::string id =
      api.Wait(api.Capture("K", authorize("pm_card_visa", ""), 800)->payment().id())->id();
  api.AwaitRefund(api.Refund("K", id, 300)->refund().id());
  const std::string event = stripe_.book().events.back().json + "\r\n";
  EXPECT_EQ(
      StripeFake::Deliver(servers_[0].http_port(), event,
                          RunSdk("sign.js", {std::string(StripeFake::kWebhookSecret), event})),
      200);
  AwaitPolls();
  const std::string late =
      authorize("pm_card_authenticationRequired", "return_url: 'https://shop.example/?a=b%20c'");
  AwaitPolls();

  StripeForm listed = stripe_.requests("list_events").at(0).form;
  std::string types = listed["types[0]"];
  for (int i = 1; listed.contains(absl::StrCat("types[", i, "]")); ++i)
    types += " " + listed[absl::StrCat("types[", i, "]")];
  StripeFake theirs;
  theirs.Edit(add_customer);
  RunSdk("reference.js", {theirs.url(), std::string(StripeFake::kApiKey), description,
                          "https://shop.example/?a=b%20c&payment_id=" + late, types});
  EXPECT_THAT(Transcript(theirs), SizeIs(16));
  EXPECT_EQ(Transcript(stripe_), Transcript(theirs));

  const std::string declared = ReadFile(
      ONCEPAY_SOURCE_DIR "/tests/interop/stripe_sdk/node_modules/stripe/esm/resources/Events.d.ts");
  const std::string page = ReadFile(ONCEPAY_SOURCE_DIR "/docs/processors.md");
  for (const std::string_view type : absl::StrSplit(types, ' ')) {
    EXPECT_TRUE(absl::StrContains(declared, absl::StrCat("type: '", type, "'"))) << type;
    EXPECT_TRUE(absl::StrContains(page, type)) << type;
  }
}

}  // namespace
}  // namespace oncepay::test
