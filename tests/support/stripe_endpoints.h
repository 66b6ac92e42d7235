// Stripe's endpoints and their parameters, as of the API version 2026-12-16.endive.
#pragma once

#include "support/stripe_form.h"

namespace oncepay::test {

struct StripeRoute {
  // "unknown" for a method and path that are no endpoint.
  std::string action;
  std::string id;
};
StripeRoute RouteStripeRequest(std::string_view method, std::string_view path);

// Refuses what Stripe refuses before it begins to act, and so does not keep under a key. It also
// refuses the parameters of features that the stand-in lacks, such as Connect, rather than ignore
// them.
void CheckStripeParameters(std::string_view action, const StripeForm& form);

// Refuses an amount that cannot be charged or captured in the currency.
void CheckStripeAmount(const std::string& parameter, int64_t amount, const std::string& currency);

}  // namespace oncepay::test
