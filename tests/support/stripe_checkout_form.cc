// Which parameters of a new Checkout Session go together.
#include <set>

#include "absl/strings/str_cat.h"
#include "support/stripe_endpoints.h"

namespace oncepay::test {
namespace {

// Over any amount that can be charged, and small enough to be multiplied by a quantity.
constexpr int64_t kTooLarge = 1'000'000'000'000;

// Such as line_items[0].
std::set<std::string> ItemsIn(const StripeForm& form) {
  std::set<std::string> items;
  for (const auto& [name, value] : form) {
    if (name.starts_with("line_items[")) items.insert(name.substr(0, name.find(']') + 1));
  }
  return items;
}

void RefuseInMode(const StripeForm& form, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (HasIn(form, name))
      RefuseRequest("", name, absl::StrCat("It does not apply in ", form.at("mode"), " mode."));
  }
}

}  // namespace

StripeTotal TotalOfStripeItems(const StripeForm& form) {
  RequireIn(form, "line_items");
  const std::set<std::string> items = ItemsIn(form);
  if (items.size() > 100) RefuseRequest("", "line_items", "It has more than 100 items.");
  StripeTotal total{0, TextIn(form, "currency")};
  for (const std::string& item : items) {
    const std::string currency = item + "[price_data][currency]";
    const std::string price = item + "[price_data][unit_amount]";
    const std::string quantity = item + "[quantity]";
    for (const std::string& name :
         {currency, price, quantity, item + "[price_data][product_data][name]"})
      RequireIn(form, name);
    if (total.currency.empty()) total.currency = form.at(currency);
    if (total.currency != form.at(currency))
      RefuseRequest("", currency, "A session has one currency.");
    const int64_t cost = std::min(*NumberIn(form, price), kTooLarge) * *NumberIn(form, quantity);
    total.amount = std::min(total.amount + cost, kTooLarge);
  }
  // Stripe completes a free order with no intent, which the stand-in cannot.
  if (total.amount == 0) RefuseRequest("amount_too_small", "line_items", "They cost nothing.");
  CheckStripeAmount("line_items", total.amount, total.currency);
  return total;
}

void CheckStripeSession(const StripeForm& form) {
  RequireIn(form, "mode");
  // The spec has it as optional, since the other values of ui_mode forbid it.
  RequireIn(form, "success_url");
  if (form.contains("customer_email") && form.at("customer_email").find('@') == std::string::npos)
    RefuseRequest("email_invalid", "customer_email", "It is no address.");
  if (form.at("mode") == "payment") {
    RefuseInMode(form, {"setup_intent_data"});
    TotalOfStripeItems(form);
    return;
  }
  RefuseInMode(form, {"line_items", "payment_intent_data", "submit_type"});
  if (!HasIn(form, "allowed_payment_method_types")) RequireIn(form, "currency");
}

}  // namespace oncepay::test
