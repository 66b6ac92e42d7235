#include "absl/strings/str_split.h"
#include "http/url.h"
#include "integration/accounts_fixture.h"
#include "interop/peers.h"

namespace oncepay::test {
namespace {

using AdyenSdk = AccountsTest;

TEST_F(AdyenSdk, OurRequestsAndTheWebhooksThatWeTakeFitAdyensOwnLibrary) {
  const Api api = StartWithAccounts();
  AddAdyen(api);
  std::vector<nlohmann::json> lines;
  const auto hear = [&](size_t count) {
    for (const nlohmann::json& item : adyen_.AwaitWebhooks(count)) {
      EXPECT_EQ(DeliverFromAdyen(item), 200);
      const std::string body = AdyenFake::Envelope({item});
      lines.push_back(
          AdyenFake::IsTokenWebhook(item)
              ? nlohmann::json{{"token_webhook", body}, {"signature", AdyenFake::Signature(body)}}
              : nlohmann::json{{"webhook", nlohmann::json::parse(body)}});
      lines.back()["hmac_key"] = AdyenFake::kHmacKey;
    }
  };
  const std::string paid = Begin(api, "adyen_ok", kAtAdyen + "off_session: true");
  hear(2);
  ASSERT_EQ(Summary(*api.Wait(paid)), "SUCCEEDED 1000");
  ASSERT_TRUE(api.Refund("K", paid, 100).ok());
  hear(1);
  ASSERT_TRUE(
      api.Cancel("1", api.Pay("adyen_ok", kAtAdyen + "capture_method: CAPTURE_METHOD_MANUAL").id())
          .ok());
  hear(2);
  const std::string present = kAtAdyen + "return_url: 'https://shop.example'";
  ASSERT_TRUE(api.Cancel("2", api.Pay("adyen_3ds", present).id()).ok());
  hear(1);
  const std::string asked = api.Pay("adyen_3ds", present).id();
  std::string back;
  adyen_.Edit([&](AdyenBook& book) {
    const std::string psp = book.psps_by_reference.at(asked).back();
    back = AddToQuery(book.payments.at(psp).return_url,
                      {{"redirectResult", book.Authenticate(psp, true)}});
  });
  ASSERT_EQ(Fetch({.url = back, .deadline = absl::Now() + absl::Minutes(1)})->status, 303);
  hear(2);

  const std::string page =
      "amount: 1000 currency: 'EUR' account: 'nl' hosted_page: true payer: 'ada' "
      "save_payment_method: true description: 'Tea' return_url: 'https://shop.example'";
  const pb::Payment saving = api.Pay("", page);
  adyen_.Edit([&](AdyenBook& book) { book.PayLink(saving.page_reference()); });
  hear(2);
  ASSERT_EQ(Summary(*api.Wait(api.Cancel("3", api.Pay("", page).id())->payment().id())),
            "CANCELED 0");

  std::set<std::string> actions;
  for (const AdyenFake::Request& request : adyen_.requests()) {
    actions.insert(request.action);
    if (request.action != "list_tokens")
      lines.push_back({{"request", request.action}, {"body", request.body}});
  }
  EXPECT_THAT(actions, ElementsAre("cancels", "captures", "create_link", "details", "expire_link",
                                   "list_tokens", "payment_methods", "payments", "refunds",
                                   "technical_cancels"));
  // The check can fail.
  lines.push_back({{"request", "cancels"}, {"body", {{"merchantAccount", "M"}, {"amount", 1}}}});
  std::string input;
  for (const nlohmann::json& line : lines) input += line.dump() + "\n";
  const std::string check = ONCEPAY_SOURCE_DIR "/tests/interop/adyen_sdk/check.js";
  const Ran sdk = RunProgram({"/bin/sh", "-c", R"("$0" "$1" <"$2")", Interop("node"), check,
                              WriteFile(ScratchPath("lines"), input)});
  Strings expected(lines.size() - 1, "ok");
  expected.emplace_back("cancels.amount is unknown");
  EXPECT_EQ(Strings(absl::StrSplit(sdk.out, '\n', absl::SkipEmpty())), expected) << sdk.err;
}

}  // namespace
}  // namespace oncepay::test
