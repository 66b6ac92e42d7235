// The Stripe stand-in's Checkout, setups and saved methods, by plain HTTP.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "support/rest.h"
#include "support/stripe_fake.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

const std::string kCreate = "POST /v1/checkout/sessions";
const std::string kBack = "success_url=https://shop.example/{CHECKOUT_SESSION_ID}&";
const std::string kSetup = kBack + "mode=setup&";
const std::string kPayment =
    kBack +
    "mode=payment&line_items[0][quantity]=2&line_items[0][price_data][currency]=usd&"
    "line_items[0][price_data][unit_amount]=500&line_items[0][price_data][product_data][name]=Tea&";

class StripeCheckoutStandIn : public testing::Test {
 protected:
  RestAnswer Send(const std::string& line, const std::string& form = "") {
    const Metadata headers = {{"Authorization", absl::StrCat("Bearer ", StripeFake::kApiKey)},
                              {"Content-Type", "application/x-www-form-urlencoded"}};
    const std::string url = stripe_.url();
    return RestConnection(std::stoi(url.substr(url.rfind(':') + 1)))
        .Send(RenderRequest(line, headers, form))
        .Receive();
  }
  // The object's status, or else the error's HTTP status, code and parameter.
  std::string Try(const std::string& line, const std::string& form = "") {
    const RestAnswer answer = Send(line, form);
    if (answer.status == 200) return answer.json().value("status", "ok");
    std::string outcome = std::to_string(answer.status);
    const Json error = answer.json()["error"];
    for (const char* name : {"code", "param"}) {
      if (error.contains(name)) absl::StrAppend(&outcome, " ", error[name].get<std::string>());
    }
    return outcome;
  }

  StripeFake stripe_;
};

TEST_F(StripeCheckoutStandIn, RefusesBadParametersOfANewSession) {
  const std::map<std::string, std::string> refusals = {
      {kBack + "mode=payment", "parameter_missing line_items"},
      {kSetup, "parameter_missing currency"},
      {kSetup + "payment_intent_data[description]=Tea", "payment_intent_data"},
      {kPayment + "setup_intent_data[metadata][k]=v", "setup_intent_data"},
      {kPayment + "amount=1000", "parameter_unknown amount"},
      {kPayment + "ui_mode=hosted", "ui_mode"},
      {kPayment + "customer=cus_none", "resource_missing customer"},
      {absl::StrCat(kPayment, "expires_at=", UnixNow() + 1799), "expires_at"}};
  for (const auto& [form, outcome] : refusals)
    EXPECT_EQ(Try(kCreate, form), "400 " + outcome) << form;
}

TEST_F(StripeCheckoutStandIn, ThePageTakesOnePaymentAfterADecline) {
  const Json session =
      Send(kCreate, kPayment + "metadata[a]=1&payment_intent_data[metadata][b]=2").json();
  EXPECT_EQ(session["url"], stripe_.url() + "/c/pay/cs_1");
  EXPECT_TRUE(session["payment_intent"].is_null());
  EXPECT_EQ(Send("POST /c/pay/cs_1", "card=pm_card_visa_chargeDeclined").status, 200);
  EXPECT_EQ(Try("POST /v1/payment_intents/pi_1/cancel"), "400");
  EXPECT_EQ(Try("POST /v1/payment_intents/pi_1/confirm", "payment_method=pm_card_visa"), "400");
  stripe_.SetDown(true);
  EXPECT_EQ(Send("POST /c/pay/cs_1", "result=approve").headers["location"],
            "https://shop.example/cs_1");
  EXPECT_EQ(Send("POST /c/pay/cs_1", "result=approve").status, 410);
  stripe_.SetDown(false);
  EXPECT_EQ(Try(kCreate + "/cs_1/expire"), "400");
  Json intent = Send("GET /v1/checkout/sessions/cs_1?expand[]=payment_intent.latest_charge")
                    .json()["payment_intent"];
  EXPECT_EQ(intent["amount_received"], 1000);
  EXPECT_EQ(intent["metadata"].dump(), R"({"b":"2"})");
  EXPECT_EQ(intent["latest_charge"]["payment_method_details"]["card"]["last4"], "4242");
}

TEST_F(StripeCheckoutStandIn, ExpiryEndsAChallengeUnlessItIsSpared) {
  for (const bool spares : {false, true}) {
    const std::string id = Send(kCreate, kPayment).json().at("id");
    stripe_.Edit([&](StripeBook& book) {
      book.expiry_spares_challenge = spares;
      EXPECT_TRUE(book.PayOnPage(id, "pm_card_threeDSecure2Required"));
      EXPECT_TRUE(book.ExpireSession(id));
      EXPECT_FALSE(book.PayOnPage(id));
      EXPECT_EQ(book.Authenticate(book.sessions[id]["payment_intent"], true), spares);
    });
  }
}

TEST_F(StripeCheckoutStandIn, ADebitCompletesItsSessionUnpaid) {
  ASSERT_EQ(Try(kCreate, kPayment), "open");
  stripe_.Edit([](StripeBook& book) {
    book.PayOnPage("cs_1", "pm_bank_debit");
    EXPECT_EQ(book.events.back().type, "checkout.session.completed");
    EXPECT_EQ(book.sessions["cs_1"]["payment_status"], "unpaid");
    book.EndDebit("pi_1", /*succeeds=*/false);
    EXPECT_EQ(book.events.back().type, "checkout.session.async_payment_failed");
  });
}

TEST_F(StripeCheckoutStandIn, ASavedCardIsItsCustomersUntilItIsDetached) {
  ASSERT_EQ(Try(kCreate, kSetup + "currency=usd&customer_creation=always"), "open");
  EXPECT_EQ(Try("POST /v1/setup_intents/seti_1/cancel"), "400");
  stripe_.Edit([](StripeBook& book) { book.PayOnPage("cs_1", "pm_card_renewalFails"); });
  const std::string renewal =
      "amount=500&currency=usd&confirm=true&off_session=true&customer=cus_1&payment_method=pm_1";
  EXPECT_EQ(Try("POST /v1/payment_intents", renewal), "402 expired_card");
  EXPECT_EQ(Try("GET /v1/customers/cus_1/payment_methods/pm_1"), "ok");
  EXPECT_EQ(Try("GET /v1/customers/cus_2/payment_methods/pm_1"), "404 resource_missing id");
  EXPECT_EQ(Try("POST /v1/payment_methods/pm_1/detach"), "ok");
  EXPECT_EQ(Try("POST /v1/payment_methods/pm_1/detach"), "400");
  EXPECT_EQ(Try("POST /v1/payment_intents", renewal), "400 payment_method");
}

TEST_F(StripeCheckoutStandIn, ATokenConfirmsOnceAndPrefersTheSdk) {
  stripe_.Edit(
      [](StripeBook& book) { book.AddConfirmationToken("pm_card_authenticationRequired"); });
  ASSERT_EQ(Try("POST /v1/setup_intents"), "requires_payment_method");
  const std::string confirm = "POST /v1/setup_intents/seti_1/confirm";
  const std::string form = "confirmation_token=ctoken_1&return_url=https://shop.example";
  EXPECT_EQ(Send(confirm, form).json()["next_action"]["type"], "use_stripe_sdk");
  stripe_.Edit([](StripeBook& book) { book.Authenticate("seti_1", /*succeeds=*/false); });
  EXPECT_EQ(Try(confirm, form), "400 confirmation_token");
  EXPECT_EQ(Try("POST /v1/setup_intents/seti_1/cancel"), "canceled");
  EXPECT_EQ(Try(confirm, form), "400 setup_intent_unexpected_state");
}

}  // namespace
}  // namespace oncepay::test
