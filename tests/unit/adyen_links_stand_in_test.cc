// The Adyen stand-in's payment links and tokens, by plain HTTP.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "support/adyen_fake.h"
#include "support/rest.h"

namespace oncepay::test {
namespace adyen_links_stand_in {
namespace {

using Json = nlohmann::json;

const std::string kStore = R"({"amount": {"value": 0}, "storePaymentMethodMode": "enabled",
    "shopperReference": "shopper", "recurringProcessingModel": "Subscription"})";

class AdyenLinksStandIn : public testing::Test {
 protected:
  RestAnswer Send(const std::string& line, const std::string& body = "") {
    const Metadata headers = {{"X-API-Key", std::string(AdyenFake::kApiKey)},
                              {"Content-Type", "application/json"}};
    return RestConnection(adyen_.port()).Send(RenderRequest(line, headers, body)).Receive();
  }
  RestAnswer Post(const std::string& patch, const std::string& path = "paymentLinks") {
    Json body = Json::parse(R"({"amount": {"currency": "EUR", "value": 5000}, "reference": "order",
        "merchantAccount": "LoopbackShop", "returnUrl": "https://shop.example/?a=1"})");
    body.merge_patch(Json::parse(patch));
    return Send("POST /v72/" + path, body.dump());
  }
  std::string Link(const std::string& patch = "{}") { return Post(patch).json().at("id"); }
  RestAnswer Submit(const std::string& link, const std::string& form = "result=approve") {
    const Metadata headers = {{"Content-Type", "application/x-www-form-urlencoded"}};
    return RestConnection(adyen_.port())
        .Send(RenderRequest("POST /link/" + link, headers, form))
        .Receive();
  }
  // The result and its refusal code, or else the error code.
  std::string Charge(const std::string& token, const std::string& shopper = "shopper") {
    const Json patch = {{"paymentMethod", {{"storedPaymentMethodId", token}}},
                        {"shopperReference", shopper},
                        {"shopperInteraction", "ContAuth"},
                        {"recurringProcessingModel", "Subscription"}};
    const Json answer = Post(patch.dump(), "payments").json();
    return absl::StrCat(answer.value("resultCode", ""), answer.value("refusalReasonCode", ""),
                        answer.value("errorCode", ""));
  }

  AdyenFake adyen_;
};

TEST_F(AdyenLinksStandIn, RefusesLinksThatTheSpecDoesNotAllow) {
  for (const char* patch : {R"({"additionalData": {}})", R"({"manualCapture": "true"})",
                            R"({"allowedPaymentMethods": [1]})"})
    EXPECT_EQ(Post(patch).status, 400) << patch;
  for (const char* patch :
       {R"({"reference": null})", R"({"amount": {"value": 0}})", R"({"shopperReference": "ab"})",
        R"({"storePaymentMethodMode": "enabled", "shopperReference": "shopper"})",
        R"({"allowedPaymentMethods": ["card"]})", R"({"expiresAt": "2999-01-01T00:00:00Z"})"})
    EXPECT_EQ(Post(patch).status, 422) << patch;
}

TEST_F(AdyenLinksStandIn, ThePageTakesOnePaymentEvenWhileTheApiIsDown) {
  const std::string link = Link(R"({"manualCapture": true})");
  adyen_.SetDown(true);
  EXPECT_EQ(Submit(link, "card=adyen_refused_2").status, 200);
  EXPECT_EQ(Submit(link).headers["location"], "https://shop.example/?a=1");
  EXPECT_EQ(Submit(link).status, 410);
  EXPECT_EQ(adyen_.requests().size(), 1);
  EXPECT_EQ(adyen_.book().Holds(), 1);
  const std::vector<Json> items = adyen_.TakeWebhooks();
  EXPECT_EQ(items.at(0).at("success"), "false");
  EXPECT_EQ(items.at(1).at("additionalData").at("paymentLinkId"), link);
}

TEST_F(AdyenLinksStandIn, AnExpiredLinkIsPaidOnlyFromAPageOpenedEarlier) {
  const std::string link = Link();
  const std::string expire = R"({"status": "expired"})";
  EXPECT_EQ(Send("PATCH /v72/paymentLinks/" + link, expire).status, 200);
  adyen_.Edit([&](AdyenBook& book) {
    EXPECT_EQ(book.PayLink(link), "");
    EXPECT_NE(book.PayLink(link, "adyen_ok", true), "");
    EXPECT_EQ(book.Captures(), 1);
  });
  EXPECT_EQ(Send("GET /v72/paymentLinks/" + link).json().at("status"), "completed");
  EXPECT_EQ(Send("PATCH /v72/paymentLinks/" + link, expire).status, 422);
}

TEST_F(AdyenLinksStandIn, ATokenServesItsShopperUntilItIsDeleted) {
  for (const char* type : {"recurring.token.created", "recurring.token.alreadyExisting"}) {
    Submit(Link(kStore), "card=adyen_renewal_fails");
    EXPECT_EQ(adyen_.TakeWebhooks().at(1).at("type"), type);
  }
  EXPECT_EQ(adyen_.book().Holds() + adyen_.book().Captures(), 0);
  const std::string query = "?merchantAccount=LoopbackShop&shopperReference=shopper";
  const std::string token = Send("GET /v72/storedPaymentMethods" + query)
                                .json()
                                .at("storedPaymentMethods")
                                .at(0)
                                .at("id");
  EXPECT_EQ(Charge(token), "Refused6");
  EXPECT_EQ(Charge(token, "another"), "800");
  const std::string removal = absl::StrCat("DELETE /v72/storedPaymentMethods/", token, query);
  EXPECT_EQ(Send(removal).status, 204);
  EXPECT_EQ(Send(removal).status, 422);
  EXPECT_EQ(Charge(token), "800");
  EXPECT_EQ(adyen_.TakeWebhooks().back().at("type"), "recurring.token.disabled");
}

}  // namespace
}  // namespace adyen_links_stand_in
}  // namespace oncepay::test
