#include "support/stripe_page.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "support/stripe_actions.h"
#include "support/stripe_methods.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kPaymentForm = R"(<form method="post"><select name="card">
<option>pm_card_visa</option>
<option>pm_card_mastercard</option>
<option>pm_card_visa_chargeDeclined</option>
<option>pm_card_threeDSecure2Required</option>
<option>pm_card_renewalFails</option>
<option>pm_bank_debit</option>
</select><button name="result" value="approve">Pay</button></form>)";

constexpr std::string_view kChallengeForm = R"(<form method="post">
<button name="challenge" value="pass">Authenticate</button>
<button name="challenge" value="fail">Fail</button></form>)";

HttpServer::Response Page(int status, std::string_view message, std::string_view form = "") {
  // Without an icon, a browser would ask the API for one.
  return {.status = status,
          .json = absl::StrCat(R"(<!doctype html><html lang="en"><title>Checkout</title>)",
                               R"(<link rel="icon" href="data:,"><p>)", message, "</p>", form,
                               "</html>"),
          .content_type = "text/html; charset=utf-8"};
}

HttpServer::Response Outcome(StripeBook& book, const Json& session) {
  if (session["status"] == "complete") {
    HttpServer::Response response = Page(303, "Done.");
    response.headers["Location"] =
        absl::StrReplaceAll(session["success_url"].get<std::string>(),
                            {{"{CHECKOUT_SESSION_ID}", session["id"].get<std::string>()}});
    return response;
  }
  if (stripe::IntentOfSession(book, session)->at("status") == "requires_action")
    return Page(200, "Your bank asks who you are.", kChallengeForm);
  return Page(200, "Your card was declined.", kPaymentForm);
}

}  // namespace

HttpServer::Response ServeStripePage(StripeBook& book, const std::string& id,
                                     const HttpServer::Request& request) {
  const Json& session = stripe::SessionOf(book, id);
  if (session["status"] != "open") return Page(410, "This page has closed.");
  if (request.method != "POST") return Page(200, "A stand-in for Stripe Checkout.", kPaymentForm);
  const StripeForm& form = request.parameters;
  if (form.contains("challenge")) {
    const Json* intent = stripe::IntentOfSession(book, session);
    if (intent == nullptr || !book.Authenticate(intent->at("id"), form.at("challenge") == "pass"))
      return Page(400, "No challenge is open.", kPaymentForm);
    return Outcome(book, session);
  }
  const std::string card = form.contains("card") ? form.at("card") : "pm_card_visa";
  if (FindStripeBank(card) == nullptr || !book.PayOnPage(id, card))
    return Page(400, "That method cannot be used here.", kPaymentForm);
  return Outcome(book, session);
}

}  // namespace oncepay::test
