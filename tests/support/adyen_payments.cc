// The part of AdyenBook that takes a payment as far as its authorisation.
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/crypto.h"
#include "support/adyen_book.h"
#include "support/stripe_form.h"

namespace oncepay::test {
namespace adyen_payments {
namespace {

// The others take a number.
const Strings kMethods = {"adyen_ok",    "adyen_3ds",     "adyen_3ds_post",
                          "adyen_error", "adyen_pending", "adyen_debit"};

std::string TypeOf(const std::string& like) {
  return like == "adyen_debit" ? "sepadirectdebit" : "scheme";
}

std::string ReasonOf(const std::string& code) {
  static const std::map<std::string, std::string> reasons = {
      {"4", "Acquirer Error"},          {"5", "Blocked Card"},        {"6", "Expired Card"},
      {"11", "3D Not Authenticated"},   {"12", "Not enough balance"}, {"20", "FRAUD"},
      {"38", "Authentication required"}};
  return reasons.contains(code) ? reasons.at(code) : "Refused";
}

bool CanRedirect(const nlohmann::json& body) {
  return body["recurringProcessingModel"] == "CardOnFile" && body.contains("browserInfo") &&
         body.value("/authenticationData/attemptAuthentication"_json_pointer, "") != "never";
}

// The last part of the URL is the payment's pspReference, reversed so that no client finds it.
nlohmann::json Redirect(const std::string& psp, bool posts) {
  nlohmann::json action = {
      {"type", "redirect"},
      {"paymentMethodType", "scheme"},
      {"method", posts ? "POST" : "GET"},
      {"url", "https://issuer.example/3ds/" + std::string(psp.rbegin(), psp.rend())}};
  if (posts) action["data"] = {{"MD", RandomHex(8)}, {"PaReq", "eNp+/\"<&>=="}};
  return {{"resultCode", "RedirectShopper"}, {"action", action}};
}

}  // namespace
}  // namespace adyen_payments

void AdyenBook::AddMethod(const std::string& shopper, const std::string& id,
                          const std::string& like) {
  methods[shopper][id] = like;
}

HttpServer::Response AdyenBook::ListMethods(const Json& body) {
  const Strings allowed = body.value("allowedPaymentMethods", Strings{"scheme", "sepadirectdebit"});
  Json answer = {{"paymentMethods", Json::array()}};
  for (const std::string& type : allowed) {
    if (!IsAmong(type, "scheme sepadirectdebit")) continue;
    answer["paymentMethods"].push_back({{"type", type}, {"name", type}});
    if (!body.contains("shopperReference")) continue;
    std::map<std::string, std::string> stored = methods[body["shopperReference"]];
    for (const std::string& id : adyen_payments::kMethods) stored.emplace(id, id);
    for (const auto& [id, like] : stored) {
      if (adyen_payments::TypeOf(like) == type)
        answer["storedPaymentMethods"].push_back(DescribeMethod(id, like));
    }
  }
  return {200, answer.dump()};
}

HttpServer::Response AdyenBook::Pay(const Json& body) {
  const std::string shopper = body["shopperReference"];
  std::string like = body["paymentMethod"]["storedPaymentMethodId"];
  const std::string brand = tokens.contains(like) ? "visa" : "mc";
  if (methods.contains(shopper) && methods[shopper].contains(like)) like = methods[shopper][like];
  if (like == "adyen_renewal_fails") like = "adyen_refused_6";
  std::string_view number = like;
  const bool is_refused = absl::ConsumePrefix(&number, "adyen_refused_");
  const bool has_advice = absl::ConsumePrefix(&number, "adyen_advice_");
  if (!is_refused && !has_advice && std::ranges::count(adyen_payments::kMethods, like) == 0)
    return NoSuchToken(shopper);
  const bool is_debit = like == "adyen_debit";
  const std::string type = body["paymentMethod"].value("type", adyen_payments::TypeOf(like));
  if (is_debit != (type == "sepadirectdebit"))
    return AdyenError(422, "803", "PaymentDetail not found");

  const std::string psp = NewPspReference();
  Payment& payment = payments[psp] = {
      .psp = psp,
      .reference = body["reference"],
      .amount = body["amount"]["value"],
      .currency = body["amount"]["currency"],
      .shopper = shopper,
      .method = is_debit ? "sepadirectdebit" : brand,
      .is_manual = !is_debit && !ignores_manual_capture &&
                   body.value("/additionalData/manualCapture"_json_pointer, "") == "true",
      .return_url = body["returnUrl"]};
  psps_by_reference[payment.reference].push_back(psp);
  if (is_debit || like == "adyen_pending") {
    const Json answer = {{"resultCode", is_debit ? "Received" : "Pending"},
                         {"pspReference", psp},
                         {"merchantReference", payment.reference}};
    return {200, answer.dump()};
  }
  if (like.starts_with("adyen_3ds")) {
    if (adyen_payments::CanRedirect(body)) {
      payment.state = State::kRedirected;
      return {200, adyen_payments::Redirect(psp, like == "adyen_3ds_post").dump()};
    }
    Decide(payment, "38");
  } else if (has_advice) {
    Decide(payment, "2", std::string(number));
  } else if (like == "adyen_error") {
    Decide(payment, "4");
    Json answer = Json::parse(payment.result);
    answer["resultCode"] = "Error";
    payment.result = answer.dump();
  } else {
    Decide(payment, is_refused ? std::string(number) : "");
  }
  return {200, payment.result};
}

void AdyenBook::Decide(Payment& payment, const std::string& refusal, const std::string& advice) {
  const std::string reason = refusal.empty() ? "" : adyen_payments::ReasonOf(refusal);
  Json& item = Notify(payment, "AUTHORISATION", {payment.psp, "", payment.amount}, reason);
  Json result = {{"pspReference", payment.psp},
                 {"merchantReference", payment.reference},
                 {"resultCode", refusal.empty() ? "Authorised" : "Refused"}};
  if (refusal.empty()) {
    result["amount"] = item["amount"];
    if (payment.amount > 0) item["operations"] = {"CANCEL", "CAPTURE", "REFUND"};
    item["reason"] = "012345:1111:03/2030";
    payment.state = payment.amount > 0 ? State::kAuthorised : State::kVerified;
    payment.authorised = payment.amount;
    payment.authorised_at = absl::Now();
    // An automatic capture has no webhook.
    if (!payment.is_manual && payment.amount > 0)
      Capture(payment, {NewPspReference(), "", payment.amount});
  } else {
    payment.state = State::kRefused;
    result["refusalReasonCode"] = refusal;
    result["refusalReason"] = reason;
    if (!advice.empty()) result["additionalData"]["merchantAdviceCode"] = advice;
  }
  payment.result = result.dump();
  if (!payment.link.empty()) EndLinkPayment(payment);
}

std::string AdyenBook::Authenticate(const std::string& psp_or_url, bool passes) {
  std::string psp = psp_or_url.substr(psp_or_url.rfind('/') + 1);
  if (psp != psp_or_url) std::ranges::reverse(psp);
  Expect(psp, State::kRedirected).is_authenticated = passes;
  // Adyen's have characters that a URL must escape.
  std::string redirect_result = absl::StrCat("Ab02b4c0!", RandomHex(16), "+/==");
  psp_by_redirect_result[redirect_result] = psp;
  if (authorises_before_details) Finish(redirect_result);
  return redirect_result;
}

HttpServer::Response AdyenBook::Finish(const std::string& redirect_result) {
  if (!psp_by_redirect_result.contains(redirect_result))
    return AdyenError(422, "14_018", "Invalid payload provided");
  Payment& payment = payments.at(psp_by_redirect_result[redirect_result]);
  if (payment.state == State::kRedirected) Decide(payment, *payment.is_authenticated ? "" : "11");
  if (payment.result.empty()) return AdyenError(422, "14_018", "Invalid payload provided");
  return {200, payment.result};
}

void AdyenBook::CloseOffer(const std::string& psp) {
  Payment& payment = Expect(psp, State::kRedirected);
  payment.state = State::kExpired;
  Notify(payment, "OFFER_CLOSED", {psp, "", payment.amount});
}

void AdyenBook::EndPending(const std::string& psp, bool succeeds) {
  Decide(Expect(psp, State::kPending), succeeds ? "" : "2");
}

}  // namespace oncepay::test
