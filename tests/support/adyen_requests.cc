#include "support/adyen_requests.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/crypto.h"
#include "support/stripe_form.h"

namespace oncepay::test {
namespace adyen_requests {
namespace {

using Json = nlohmann::json;
using Refusal = std::optional<HttpServer::Response>;

// The part of the spec that concerns stored methods and links; any other field is refused. A name
// with "!" is required, "*" is any name, and "[]" is each element of an array. A number is a
// string's greatest length, a list is an enum, and a word is a JSON type or another entry.
const Json& Shapes() {
  static const Json shapes = Json::parse(R"({
    "Amount": {"currency!": 3, "value!": "integer"},
    "Program": {"name": "string", "version": "string"},
    "Application": {
      "adyenLibrary": "Program", "adyenPaymentSource": "Program", "merchantApplication": "Program",
      "externalPlatform": {"name": "string", "version": "string", "integrator": "string"}},
    "Browser": {
      "acceptHeader!": "string", "colorDepth!": "integer", "javaEnabled!": "boolean",
      "javaScriptEnabled": "boolean", "language!": "string", "screenHeight!": "integer",
      "screenWidth!": "integer", "timeZoneOffset!": "integer", "userAgent!": "string"},
    "Channel": ["iOS", "Android", "Web"],
    "Model": ["CardOnFile", "Subscription", "UnscheduledCardOnFile"],
    "LineItem": {
      "amountExcludingTax": "integer", "amountIncludingTax": "integer", "description": "string",
      "id": "string", "quantity": "integer", "taxAmount": "integer", "taxPercentage": "integer"},
    "create_link": {
      "amount!": "Amount", "merchantAccount!": "string", "reference!": 80,
      "allowedPaymentMethods": {"[]": "string"}, "blockedPaymentMethods": {"[]": "string"},
      "applicationInfo": "Application", "countryCode": 100, "description": 280,
      "expiresAt": "string", "lineItems": {"[]": "LineItem"}, "manualCapture": "boolean",
      "merchantOrderReference": 1000, "metadata": {"*": 80}, "recurringProcessingModel": "Model",
      "returnUrl": 8000, "reusable": "boolean", "shopperEmail": 500, "shopperLocale": 32,
      "shopperReference": 256, "shopperStatement": 10000,
      "showRemovePaymentMethodButton": "boolean",
      "storePaymentMethodMode": ["askForConsent", "disabled", "enabled"], "themeId": "string"},
    "get_link": {},
    "expire_link": {"status!": ["expired"]},
    "list_tokens": {"merchantAccount": "string", "shopperReference": "string"},
    "delete_token": {"merchantAccount!": "string", "shopperReference!": "string"},
    "payment_methods": {
      "merchantAccount!": "string", "allowedPaymentMethods": "array", "amount": "Amount",
      "channel": "Channel", "countryCode": "string", "shopperLocale": "string",
      "shopperReference": "string"},
    "payments": {
      "amount!": "Amount", "merchantAccount!": "string", "reference!": 80, "returnUrl!": 1024,
      "paymentMethod!": {
        "type": ["scheme", "card", "sepadirectdebit"], "storedPaymentMethodId!": 64,
        "encryptedSecurityCode": 15000},
      "additionalData": {"*": "string"}, "applicationInfo": "Application",
      "authenticationData": {
        "attemptAuthentication": ["always", "never"],
        "threeDSRequestData": {
          "challengeWindowSize": ["01", "02", "03", "04", "05"],
          "nativeThreeDS": ["preferred", "disabled"], "threeDSVersion": ["2.1.0", "2.2.0"]}},
      "browserInfo": "Browser", "channel": "Channel", "countryCode": 100,
      "merchantOrderReference": 1000, "metadata": {"*": 80}, "origin": 80,
      "recurringProcessingModel": "Model",
      "redirectFromIssuerMethod": "string", "redirectToIssuerMethod": "string",
      "shopperEmail": 256, "shopperIP": 50, "shopperLocale": "string",
      "shopperInteraction": ["Ecommerce", "ContAuth", "Moto", "POS"], "shopperReference": 256,
      "shopperStatement": 10000},
    "details": {"details!": {"redirectResult!": 20000}, "paymentData": 200000},
    "captures": {
      "amount!": "Amount", "merchantAccount!": "string", "reference": 80,
      "applicationInfo": "Application"},
    "cancels": {"merchantAccount!": "string", "reference": 80, "applicationInfo": "Application"},
    "reversals": "cancels",
    "technical_cancels": {
      "merchantAccount!": "string", "paymentReference!": 80, "reference": 80,
      "applicationInfo": "Application"},
    "refunds": {
      "amount!": "Amount", "merchantAccount!": "string", "reference": 80,
      "applicationInfo": "Application", "capturePspReference": "string",
      "merchantRefundReason": ["FRAUD", "CUSTOMER REQUEST", "RETURN", "DUPLICATE", "OTHER"]}
  })");
  return shapes;
}

Refusal Missing(const std::string& field) {
  if (field == "returnUrl") return AdyenError(422, "14_030", "Return URL is missing.");
  const std::map<std::string, std::string> codes = {
      {"amount", "100"}, {"reference", "130"}, {"paymentMethod", "14_006"}};
  return AdyenError(422, codes.contains(field) ? codes.at(field) : "000",
                    absl::StrCat("Required field '", field, "' is not provided."));
}

// The spec's lengths are not in bytes.
size_t Characters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

bool Fits(const Json& value, const Json& shape) {
  if (shape.is_array()) return std::find(shape.begin(), shape.end(), value) != shape.end();
  if (shape.is_object()) return shape.contains("[]") ? value.is_array() : value.is_object();
  if (shape.is_number())
    return value.is_string() && Characters(value.get<std::string>()) <= shape.get<size_t>();
  return shape == "integer" ? value.is_number_integer() : shape == value.type_name();
}

Refusal CheckShape(const Json& value, const Json& shape, const std::string& field) {
  if (shape.is_string() && Shapes().contains(shape.get<std::string>()))
    return CheckShape(value, Shapes().at(shape.get<std::string>()), field);
  if (!Fits(value, shape))
    return AdyenError(400, "702", absl::StrCat("Field '", field, "' has an invalid value."));
  if (!shape.is_object()) return std::nullopt;
  if (value.is_array()) {
    for (const Json& element : value) {
      if (Refusal refusal = CheckShape(element, shape["[]"], field)) return refusal;
    }
    return std::nullopt;
  }
  for (const auto& [name, inner] : value.items()) {
    auto rule = shape.find(name + "!");
    if (rule == shape.end()) rule = shape.find(shape.contains("*") ? "*" : name);
    if (rule == shape.end())
      return AdyenError(400, "702", absl::StrCat("Unknown field '", name, "' in '", field, "'."));
    if (Refusal refusal = CheckShape(inner, *rule, name)) return refusal;
  }
  for (const auto& [marked, rule] : shape.items()) {
    const std::string name(absl::StripSuffix(marked, "!"));
    if (name != marked && value.value(name, Json("")) == Json("")) return Missing(name);
  }
  return std::nullopt;
}

Refusal CheckUrlAndMetadata(const Json& body) {
  const std::string url = body.value("returnUrl", "");
  if (body.contains("returnUrl") &&
      (!absl::StrContains(url, "://") || !std::ranges::all_of(url, absl::ascii_isgraph)))
    return AdyenError(422, "000", "Field 'returnUrl' is not valid.");
  const Json metadata = body.value("metadata", Json::object());
  if (metadata.size() > 20) return AdyenError(422, "177", "Metadata size exceeds limit");
  for (const auto& [name, value] : metadata.items()) {
    if (name.size() > 20) return AdyenError(422, "178", "Metadata key size exceeds limit");
  }
  return std::nullopt;
}

Refusal CheckPayment(const Json& body) {
  if (body.value("shopperReference", "").size() < 3) return Missing("shopperReference");
  if (!body.contains("recurringProcessingModel")) return Missing("recurringProcessingModel");
  // The default is Ecommerce.
  if (body.value("shopperInteraction", "") != "ContAuth" &&
      !body["paymentMethod"].contains("encryptedSecurityCode"))
    return AdyenError(422, "000", "CVC is required for OneClick card payments.");
  return CheckUrlAndMetadata(body);
}

Refusal CheckLink(const Json& body) {
  const bool stores = body.value("storePaymentMethodMode", "disabled") != "disabled";
  if ((stores || body.contains("shopperReference")) &&
      body.value("shopperReference", "").size() < 3)
    return Missing("shopperReference");
  if (stores && !body.contains("recurringProcessingModel"))
    return Missing("recurringProcessingModel");
  if (!stores && body["amount"]["value"] == 0)
    return AdyenError(422, "137", "Invalid amount specified");
  return CheckUrlAndMetadata(body);
}

AdyenRoute RouteOtherThanPost(std::string_view method, const std::string& path,
                              const Strings& parts) {
  if (method == "GET" && path == "/v72/storedPaymentMethods")
    return {.action = "list_tokens", .has_body = false};
  if (parts.size() != 4 || parts[3].empty()) return {};
  if (method == "DELETE" && path.starts_with("/v72/storedPaymentMethods/"))
    return {.action = "delete_token", .id = parts[3], .has_body = false};
  if (!path.starts_with("/v72/paymentLinks/")) return {};
  if (method == "GET") return {.action = "get_link", .id = parts[3], .has_body = false};
  return method == "PATCH" ? AdyenRoute{"expire_link", parts[3]} : AdyenRoute{};
}

}  // namespace
}  // namespace adyen_requests

HttpServer::Response AdyenError(int status, std::string_view code, std::string_view message,
                                std::string_view type) {
  nlohmann::json body = {
      {"status", status}, {"errorCode", code}, {"message", message}, {"errorType", type}};
  // It names the request, and no payment.
  if (status != 400 && status != 401) body["pspReference"] = NewPspReference();
  return {status, body.dump()};
}

AdyenRoute RouteAdyenRequest(std::string_view method, const std::string& path) {
  const Strings parts = absl::StrSplit(path, '/');
  if (method == "GET" && path.starts_with("/reports/download/MerchantAccount/")) {
    std::string_view name = parts.back();
    int batch = 0;
    if (parts.size() == 6 && absl::ConsumePrefix(&name, "settlement_detail_report_batch_") &&
        absl::ConsumeSuffix(&name, ".csv") && absl::SimpleAtoi(name, &batch))
      return {.action = "report", .id = parts[4], .batch = batch, .has_body = false};
  }
  if (method != "POST") return adyen_requests::RouteOtherThanPost(method, path, parts);
  if (path == "/v72/paymentLinks") return {"create_link"};
  if (path == "/v72/paymentMethods") return {"payment_methods"};
  if (path == "/v72/payments") return {"payments"};
  if (path == "/v72/payments/details") return {"details"};
  if (path == "/v72/cancels") return {"technical_cancels"};
  if (path.starts_with("/v72/payments/") && parts.size() == 5 &&
      IsAmong(parts[4], "captures cancels refunds reversals"))
    return {parts[4], parts[3]};
  return {};
}

std::optional<HttpServer::Response> CheckAdyenRequest(const std::string& action,
                                                      const nlohmann::json& body) {
  if (auto refusal = adyen_requests::CheckShape(body, action, "request")) return refusal;
  if (body.contains("amount")) {
    if (!AdyenDecimals(body["amount"]["currency"].get<std::string>()))
      return AdyenError(422, "138", "Unsupported currency specified");
    // A payment of nothing verifies a card.
    if (body["amount"]["value"].get<int64_t>() < (IsAmong(action, "captures refunds") ? 1 : 0))
      return AdyenError(422, "137", "Invalid amount specified");
  }
  if (action == "create_link") return adyen_requests::CheckLink(body);
  if (IsAmong(action, "list_tokens delete_token") && body.value("shopperReference", "").size() < 3)
    return adyen_requests::Missing("shopperReference");
  return action == "payments" ? adyen_requests::CheckPayment(body) : std::nullopt;
}

std::optional<int> AdyenDecimals(std::string_view currency) {
  // CLP, CVE, IDR and ISK differ from ISO 4217.
  if (IsAmong(currency, "CVE DJF GNF IDR JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF")) return 0;
  if (IsAmong(currency, "BHD IQD JOD KWD LYD OMR TND")) return 3;
  if (IsAmong(currency,
              "EUR USD GBP AED ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BRL BSD BWP "
              "BYN BZD CAD CHF CLP CNH CNY COP CRC CUP CZK DKK DOP DZD EGP ETB FJD FKP GEL GHS GIP "
              "GMD GTQ GYD HKD HNL HTG HUF ILS INR ISK JMD KES KGS KHR KYD KZT LAK LBP LKR MAD MDL "
              "MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP "
              "PKR PLN QAR RON RSD RUB SAR SBD SCR SEK SGD SHP SLE SOS SRD STN SVC SZL THB TOP TRY "
              "TTD TWD TZS UAH UYU UZS WST XCD XCG YER ZAR ZMW"))
    return 2;
  return std::nullopt;
}

std::string NewPspReference() { return absl::AsciiStrToUpper(RandomHex(8)); }

}  // namespace oncepay::test
