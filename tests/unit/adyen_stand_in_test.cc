// What the Adyen stand-in refuses and reports, by plain HTTP.
#include <gmock/gmock.h>

#include <future>

#include "absl/strings/str_cat.h"
#include "support/adyen_fake.h"
#include "support/rest.h"

namespace oncepay::test {
namespace adyen_stand_in {
namespace {

using Json = nlohmann::json;
using Fault = AdyenFake::Fault;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kManual = R"({"additionalData": {"manualCapture": "true"}})";
const std::string kPresent = R"({"recurringProcessingModel": "CardOnFile", "browserInfo": {
    "acceptHeader": "*/*", "colorDepth": 24, "javaEnabled": false, "language": "en",
    "screenHeight": 1, "screenWidth": 1, "timeZoneOffset": 0, "userAgent": "test"}})";

class AdyenStandIn : public testing::Test {
 protected:
  static Json Payment(const std::string& patch = "{}", const std::string& method = "adyen_ok") {
    Json body = Json::parse(R"({"amount": {"currency": "EUR", "value": 5000}, "reference": "order",
        "returnUrl": "https://shop.example", "shopperReference": "shopper",
        "shopperInteraction": "ContAuth", "recurringProcessingModel": "Subscription"})");
    body["merchantAccount"] = AdyenFake::kMerchant;
    body["paymentMethod"] = {{"type", "scheme"}, {"storedPaymentMethodId", method}};
    body.merge_patch(Json::parse(patch));
    return body;
  }
  RestAnswer Send(const std::string& line, const Json& body, const std::string& key = "") {
    Metadata headers = {{"X-API-Key", std::string(api_key_)}, {"Content-Type", "application/json"}};
    if (!key.empty()) headers.emplace("Idempotency-Key", key);
    return RestConnection(adyen_.port())
        .Send(RenderRequest(line, headers, body.is_null() ? "" : body.dump()))
        .Receive();
  }
  // The result and its refusal code, or else the HTTP status and the error code.
  std::string Try(const Json& body, const std::string& key = "", const std::string& path = "") {
    const RestAnswer answer = Send("POST /v72/payments" + path, body, key);
    if (answer.status == 0) return "lost";
    const Json json = answer.json();
    if (answer.status == 200)
      return json.value("resultCode", "") + json.value("refusalReasonCode", "");
    return absl::StrCat(answer.status, " ", json.value("errorCode", ""),
                        answer.headers.contains("transient-error") ? " transient" : "");
  }
  std::string Pay(const std::string& patch = "{}") {
    return Send("POST /v72/payments", Payment(patch)).json().at("pspReference");
  }
  // Returns the event and its success.
  std::string Modify(const std::string& path, Json body = Json::object()) {
    body["merchantAccount"] = AdyenFake::kMerchant;
    EXPECT_EQ(Send("POST /v72" + path, body).status, 201);
    const Json item = adyen_.AwaitWebhooks(1).back();
    return item.value("eventCode", "") + " " + item.value("success", "");
  }
  static Json Euros(int cents) { return {{"amount", {{"currency", "EUR"}, {"value", cents}}}}; }
  RestAnswer Report(int batch) {
    return Send(absl::StrCat("GET /reports/download/MerchantAccount/", AdyenFake::kMerchant,
                             "/settlement_detail_report_batch_", batch, ".csv"),
                nullptr);
  }

  AdyenFake adyen_;
  std::string_view api_key_ = AdyenFake::kApiKey;
};

TEST_F(AdyenStandIn, SignsAsInAdyensTestVector) {
  const Json item = AdyenFake::Signed(
      Json::parse(R"({"pspReference": "7914073381342284", "merchantAccountCode": "TestMerchant",
          "merchantReference": "TestPayment-1407325143704", "eventCode": "AUTHORISATION",
          "amount": {"value": 1130, "currency": "EUR"}, "success": "true"})"),
      "44782DEF547AAA06C910C43932B1EB0C71FC68D9D0C057550C48EC2ACF6BA056");
  EXPECT_EQ(item["additionalData"]["hmacSignature"],
            "coqCmt/IZ4E3CzPvMY8zTjQVL5hYJUiBRg8UU+iCWo0=");
}

TEST_F(AdyenStandIn, RefusesBadPayments) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"amount": null})", "422 100"},
      {R"({"amount": {"value": -1}})", "422 137"},
      {R"({"amount": {"value": "1"}})", "400 702"},
      {R"({"amount": {"currency": "eur"}})", "422 138"},
      {R"({"reference": ""})", "422 130"},
      {R"({"reference": ")" + std::string(81, 'r') + "\"}", "400 702"},
      {R"({"returnUrl": null})", "422 14_030"},
      {R"({"returnUrl": "shop.example"})", "422 000"},
      {R"({"manualCapture": true})", "400 702"},
      {R"({"additionalData": {"manualCapture": true}})", "400 702"},
      {R"({"browserInfo": {"userAgent": "test"}})", "422 000"},
      {R"({"metadata": {"twenty_one_characters": ""}})", "422 178"},
      {R"({"shopperReference": "ab"})", "422 000"},
      {R"({"shopperInteraction": null})", "422 000"},
      {R"({"recurringProcessingModel": null})", "422 000"},
      {R"({"recurringProcessingModel": "Monthly"})", "400 702"},
      {R"({"merchantAccount": "OtherShop"})", "403 901"},
      {R"({"paymentMethod": {"storedPaymentMethodId": "unknown"}})", "422 800"},
      {R"({"paymentMethod": {"storedPaymentMethodId": "adyen_debit"}})", "422 803"}};
  for (const auto& [patch, refusal] : cases) EXPECT_EQ(Try(Payment(patch)), refusal) << patch;
  EXPECT_EQ(Try(Payment(), std::string(65, 'k')), "400 702");
  api_key_ = AdyenFake::kOtherMerchantsKey;
  EXPECT_EQ(Try(Payment()), "403 901");
  api_key_ = AdyenFake::kReportKey;
  EXPECT_EQ(Try(Payment()), "401 000");
  EXPECT_THAT(adyen_.book().payments, IsEmpty());
}

TEST_F(AdyenStandIn, AnswersAsTheStoredMethodSays) {
  adyen_.Edit([](AdyenBook& book) { book.AddMethod("shopper", "card", "adyen_refused_12"); });
  EXPECT_EQ(Try(Payment("{}", "card")), "Refused12");
  EXPECT_EQ(Try(Payment(R"({"shopperReference": "another"})", "card")), "422 800");
  EXPECT_EQ(Try(Payment("{}", "adyen_advice_03")), "Refused2");
  EXPECT_EQ(Try(Payment("{}", "adyen_error")), "Error4");
  EXPECT_EQ(Try(Payment("{}", "adyen_3ds")), "Refused38");
  EXPECT_EQ(Try(Payment("{}", "adyen_pending")), "Pending");
  EXPECT_EQ(Try(Payment(R"({"paymentMethod": {"type": null}})", "adyen_debit")), "Received");
  const Json query = {{"merchantAccount", AdyenFake::kMerchant},
                      {"shopperReference", "shopper"},
                      {"allowedPaymentMethods", {"scheme"}}};
  EXPECT_THAT(Send("POST /v72/paymentMethods", query).body,
              AllOf(HasSubstr(R"("card")"), testing::Not(HasSubstr("adyen_debit"))));
}

TEST_F(AdyenStandIn, AuthorisesARedirectOnlyWithItsDetails) {
  const Json answer = Send("POST /v72/payments", Payment(kPresent, "adyen_3ds")).json();
  EXPECT_FALSE(answer.contains("pspReference"));
  Json details = {{"details", {{"redirectResult", "unknown"}}}};
  EXPECT_EQ(Try(details, "", "/details"), "422 14_018");
  adyen_.Edit([&](AdyenBook& book) {
    details["details"]["redirectResult"] = book.Authenticate(answer["action"]["url"], true);
  });
  EXPECT_EQ(adyen_.book().Captures(), 0);
  EXPECT_EQ(Try(details, "", "/details"), "Authorised");
  EXPECT_EQ(adyen_.book().Captures(), 1);
}

TEST_F(AdyenStandIn, KeepsEveryAnswerButATransientOne) {
  for (const Fault fault : {Fault::kKeyStoreDown, Fault::kInFlight, Fault::kLoseAnswer})
    adyen_.Inject("payments", fault);
  EXPECT_EQ(Try(Payment(), "key"), "503 703 transient");
  EXPECT_EQ(Try(Payment(), "key"), "422 704 transient");
  EXPECT_EQ(Try(Payment(), "key"), "lost");
  EXPECT_EQ(Try(Payment("{}", "adyen_error"), "key"), "Authorised");
  adyen_.Inject("payments", Fault::kFailAfterActing);
  for (int i = 0; i < 2; ++i) EXPECT_EQ(Try(Payment(), "other"), "500 903");
  EXPECT_EQ(adyen_.book().Captures(), 2);
}

TEST_F(AdyenStandIn, RefusesAKeyInFlight) {
  adyen_.Inject("payments", Fault::kHoldAnswer);
  auto first = std::async(std::launch::async, [&] { return Try(Payment(), "key"); });
  adyen_.AwaitHeld();
  EXPECT_EQ(Try(Payment(), "key"), "409 704 transient");
  adyen_.Release();
  EXPECT_EQ(first.get(), "Authorised");
}

TEST_F(AdyenStandIn, TechnicalCancelMissesAPaymentThatArrivesLater) {
  adyen_.Inject("payments", Fault::kHoldRequest);
  auto late = std::async(std::launch::async, [&] { return Try(Payment(kManual)); });
  adyen_.AwaitHeld();
  EXPECT_EQ(Modify("/cancels", {{"paymentReference", "order"}}), "TECHNICAL_CANCEL false");
  adyen_.Release();
  EXPECT_EQ(late.get(), "Authorised");
  EXPECT_EQ(adyen_.book().Holds(), 1);
  EXPECT_EQ(Modify("/cancels", {{"paymentReference", "order"}}), "TECHNICAL_CANCEL true");
  EXPECT_EQ(adyen_.book().Holds(), 0);
}

TEST_F(AdyenStandIn, RefusesModificationsOnlyByWebhook) {
  const std::string payment = "/payments/" + Pay(kManual);
  EXPECT_EQ(Modify(payment + "/refunds", Euros(1)), "REFUND false");
  EXPECT_EQ(Modify(payment + "/captures", Euros(5001)), "CAPTURE false");
  EXPECT_EQ(Modify(payment + "/captures", Euros(3000)), "CAPTURE true");
  EXPECT_EQ(Modify(payment + "/captures", Euros(2000)), "CAPTURE false");
  EXPECT_EQ(Modify(payment + "/cancels"), "CANCELLATION false");
  EXPECT_EQ(Modify(payment + "/refunds", Euros(3001)), "REFUND false");
  EXPECT_EQ(Modify(payment + "/reversals"), "CANCEL_OR_REFUND true");
  EXPECT_EQ(Modify(payment + "/refunds", Euros(1)), "REFUND false");
  EXPECT_EQ(Modify("/payments/0000000000000000/cancels"), "CANCELLATION false");
}

TEST_F(AdyenStandIn, NamesNoDisputeInItsLaterEvents) {
  const std::string psp = Pay();
  adyen_.Edit([&](AdyenBook& book) {
    book.Dispute(psp, "CHARGEBACK");
    book.Dispute(psp, "CHARGEBACK_REVERSED");
  });
  const std::vector<Json> items = adyen_.AwaitWebhooks(3);
  EXPECT_EQ(items[1].at("originalReference"), psp);
  EXPECT_EQ(items[2].at("pspReference"), psp);
  EXPECT_FALSE(items[2].contains("originalReference"));
}

TEST_F(AdyenStandIn, SendsAWebhookAgainUntilItIsTaken) {
  Strings events;
  const HttpServer shop([&](const HttpServer::Request& request) {
    events.push_back(
        Json::parse(request.body)["notificationItems"][0]["NotificationRequestItem"]["eventCode"]);
    return HttpServer::Response{events.size() == 1 ? 500 : 202};
  });
  const std::string psp = Pay(kManual);
  adyen_.Edit([&](AdyenBook& book) { book.ExpireHold(psp); });
  adyen_.SendWebhooksTo({FreePort(), shop.port()}, "/events");
  adyen_.AwaitDelivered();
  EXPECT_THAT(events, ElementsAre("AUTHORISATION", "AUTHORISATION", "EXPIRE"));
}

TEST_F(AdyenStandIn, ReportsABatchInAdyensDecimalsAndCarriesADebtOver) {
  const std::string psp = Pay();
  Pay(R"({"amount": {"currency": "IDR"}})");
  adyen_.Edit([&](AdyenBook& book) {
    book.CloseBatch();
    book.RefundInCustomerArea(psp, 5);
    book.CloseBatch();
    book.CloseBatch();
  });
  EXPECT_EQ(Report(1).status, 401);
  api_key_ = AdyenFake::kReportKey;
  EXPECT_THAT(Report(1).body, AllOf(HasSubstr(",EUR,,50.00,1,EUR,,49.20,,0.25,0.05,0.50,"),
                                    HasSubstr(",IDR,,5000,1,IDR,,4920,"),
                                    HasSubstr("LoopbackShop\",,,,,EUR,49.10,")));
  EXPECT_THAT(Report(2).body, HasSubstr("To the next batch,,,,,EUR,,0.05,"));
  EXPECT_THAT(Report(3).body, HasSubstr("From the last batch,,,,,EUR,0.05,"));
  EXPECT_EQ(Report(4).status, 404);
}

}  // namespace
}  // namespace adyen_stand_in
}  // namespace oncepay::test
