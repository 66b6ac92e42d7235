#include "support/stripe_methods.h"

#include "support/stripe_book.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;
using Authentication = StripeBank::Authentication;
using Scope = StripeBank::Scope;

constexpr StripeBank Declines(std::string_view code, std::string_view decline_code,
                              Authentication authentication = Authentication::kNever,
                              Scope scope = Scope::kEverything) {
  return {"card", authentication, code, decline_code, scope};
}

const std::map<std::string, StripeBank> kBanks = {
    {"pm_card_visa", {}},
    {"pm_card_visa_debit", {}},
    {"pm_card_mastercard", {}},
    {"pm_card_bypassPending", {}},
    {"pm_card_threeDSecureOptional", {}},
    {"pm_card_pendingRefund", {}},
    {"pm_card_refundFail", {}},
    {"pm_card_visa_chargeDeclined", Declines("card_declined", "generic_decline")},
    // An older name of the last one.
    {"pm_card_chargeDeclined", Declines("card_declined", "generic_decline")},
    {"pm_card_visa_chargeDeclinedInsufficientFunds",
     Declines("card_declined", "insufficient_funds")},
    {"pm_card_visa_chargeDeclinedLostCard", Declines("card_declined", "lost_card")},
    {"pm_card_visa_chargeDeclinedStolenCard", Declines("card_declined", "stolen_card")},
    {"pm_card_visa_chargeDeclinedVelocityLimitExceeded",
     Declines("card_declined", "card_velocity_exceeded")},
    {"pm_card_chargeDeclinedExpiredCard", Declines("expired_card", "")},
    {"pm_card_chargeDeclinedIncorrectCvc", Declines("incorrect_cvc", "")},
    {"pm_card_chargeDeclinedProcessingError", Declines("processing_error", "")},
    {"pm_card_chargeCustomerFail",
     Declines("card_declined", "generic_decline", Authentication::kNever, Scope::kPayments)},
    {"pm_card_authenticationRequired", {"card", Authentication::kAlways}},
    {"pm_card_authenticationRequiredOnSetup", {"card", Authentication::kUnlessSaved}},
    {"pm_card_authenticationRequiredSetupForOffSession", {"card", Authentication::kOnSession}},
    {"pm_card_authenticationRequiredChargeDeclinedInsufficientFunds",
     Declines("card_declined", "insufficient_funds", Authentication::kOnSession, Scope::kPayments)},
    {"pm_card_threeDSecure2Required", {"card", Authentication::kAlways}},
    {"pm_card_threeDSecureRequiredChargeDeclined",
     Declines("card_declined", "generic_decline", Authentication::kAlways)},
    // Stripe has none of these four. They take any currency, unlike what they stand for.
    {"pm_card_renewalFails",
     Declines("expired_card", "", Authentication::kNever, Scope::kOffSession)},
    {"pm_card_needsSdk", {"card", Authentication::kBySdk}},
    {"pm_bank_debit", {"us_bank_account"}},
    {"pm_paypal_saved", {"paypal"}}};

bool Lists(const Json& array, std::string_view word) {
  return std::find(array.begin(), array.end(), Json(word)) != array.end();
}

// For methods other than cards.
int64_t MaximumIn(const std::string& currency) {
  return currency == "idr"   ? 999'999'999'999
         : currency == "cop" ? 9'999'999'999
         : currency == "inr" ? 999'999'999
                             : 99'999'999;
}

}  // namespace

const StripeBank* FindStripeBank(const std::string& name) {
  return kBanks.contains(name) ? &kBanks.at(name) : nullptr;
}

void ChooseMethodTypes(Json& intent, const StripeForm& form) {
  Json& automatic = intent["automatic_payment_methods"];
  Json& allowed = intent["allowed_payment_method_types"];
  Json& excluded = intent["excluded_payment_method_types"];
  if (const auto types = ArrayIn(form, "allowed_payment_method_types"); !types.empty())
    allowed = types;
  if (const auto types = ArrayIn(form, "excluded_payment_method_types"); !types.empty())
    excluded = types;
  if (allowed.is_null() && automatic.is_null()) {
    automatic = {
        {"enabled", TextIn(form, "automatic_payment_methods[enabled]") != "false"},
        {"allow_redirects", TextIn(form, "automatic_payment_methods[allow_redirects]") == "never"
                                ? "never"
                                : "always"}};
  }
  Json& types = intent["payment_method_types"] = Json::array();
  // What the account's dashboard enables.
  for (const std::string_view type : {"card", "paypal", "us_bank_account"}) {
    if (Lists(excluded, type) || (!allowed.is_null() && !Lists(allowed, type))) continue;
    if (type != "card") {
      if (!automatic.is_null() && automatic["enabled"] == false) continue;
      if (intent.value("amount", int64_t{0}) > MaximumIn(intent.value("currency", ""))) continue;
    }
    if (type == "paypal" && !automatic.is_null() && automatic["allow_redirects"] == "never")
      continue;
    if (type == "us_bank_account" && intent.value("capture_method", "") == "manual") continue;
    types.push_back(type);
  }
  if (types.empty()) RefuseRequest("", "", "No type of payment method is left.");
}

void SetMethod(StripeBook& book, Json& intent, const std::string& method) {
  const std::string customer = intent["customer"].is_null() ? "" : intent["customer"];
  const bool is_new = !book.methods.contains(method);
  if (is_new && (book.livemode || FindStripeBank(method) == nullptr))
    RefuseRequest("resource_missing", "payment_method", "There is no such payment method.");
  const bool is_saved_paypal = method == "pm_paypal_saved";
  const StripeBook::Method known =
      is_new ? StripeBook::Method{method, is_saved_paypal ? customer : ""} : book.methods[method];
  if ((is_saved_paypal && customer.empty()) ||
      (!known.customer.empty() && known.customer != customer))
    RefuseRequest("", "payment_method", "It is attached to a customer, who must be named.");
  if (known.is_spent)
    RefuseRequest("", "payment_method", "It was detached, or used without being saved.");
  if (!Lists(intent["payment_method_types"], FindStripeBank(known.like)->type)) {
    RefuseRequest("payment_intent_incompatible_payment_method", "payment_method",
                  "Its type is not among the intent's payment_method_types.");
  }
  const std::string id = is_new ? book.balance.Id("pm", book.methods.size() + 1) : method;
  book.methods[id] = known;
  intent["payment_method"] = id;
}

void CheckReturnUrl(const Json& intent, const StripeForm& form) {
  // The docs say this of automatic payment methods, whatever the method in use. They are silent
  // on a list of allowed types, so one that has a redirect is held to the same.
  const Json& automatic = intent["automatic_payment_methods"];
  const bool may_redirect = Lists(intent["payment_method_types"], "paypal") ||
                            (!automatic.is_null() && automatic["enabled"] == true &&
                             automatic["allow_redirects"] == "always");
  if (may_redirect && !form.contains("return_url"))
    RefuseRequest("", "return_url", "It is required where a method could redirect.");
}

}  // namespace oncepay::test
