// Stripe's endpoints and their parameters, as of the API version 2026-12-16.endive.
#pragma once

#include "support/stripe_form.h"

namespace oncepay::test {

struct StripeRoute {
  // "unknown" for a method and path that are no endpoint.
  std::string action;
  // Where the path has two, a slash is between them.
  std::string id;
};
StripeRoute RouteStripeRequest(std::string_view method, std::string_view path);

// Refuses what Stripe refuses before it begins to act, and so does not keep under a key. It also
// refuses the parameters of features that the stand-in lacks, such as Connect, rather than ignore
// them.
void CheckStripeParameters(std::string_view action, const StripeForm& form);

// In stripe_checkout_form.cc. Each parameter must have passed its own rule.
void CheckStripeSession(const StripeForm& form);
struct StripeTotal {
  int64_t amount = 0;
  std::string currency;
};
// Of a session's line items. It refuses those that are incomplete or cannot be charged.
StripeTotal TotalOfStripeItems(const StripeForm& form);

// Refuses an amount that cannot be charged or captured in the currency.
void CheckStripeAmount(const std::string& parameter, int64_t amount, const std::string& currency);

}  // namespace oncepay::test
