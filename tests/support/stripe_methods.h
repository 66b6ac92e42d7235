// Stripe's test payment methods, and which methods an intent accepts.
#pragma once

#include "support/stripe_form.h"

namespace oncepay::test {

struct StripeBook;

// How a method's bank answers.
struct StripeBank {
  enum class Authentication : uint8_t {
    kNever,
    kAlways,
    kOnSession,
    // And off session too, unless the method was saved.
    kUnlessSaved,
    // Always, and not by a redirect.
    kBySdk,
  };
  enum class Scope : uint8_t { kEverything, kPayments, kOffSession };
  std::string_view type = "card";
  Authentication authentication = Authentication::kNever;
  // It declines, after any authentication, if there is a code.
  std::string_view code;
  std::string_view decline_code;
  Scope declines = Scope::kEverything;
};
// Null unless `name` is a test method, such as pm_card_visa.
const StripeBank* FindStripeBank(const std::string& name);

// Sets an intent's payment_method_types, and the fields that choose them, from a request.
void ChooseMethodTypes(nlohmann::json& intent, const StripeForm& form);
// Refuses a method that this intent cannot use. A test method's name makes a new method each time.
void SetMethod(StripeBook& book, nlohmann::json& intent, const std::string& method);
// Refuses a confirmation that could need a redirect and has nowhere to return to.
void CheckReturnUrl(const nlohmann::json& intent, const StripeForm& form);

}  // namespace oncepay::test
