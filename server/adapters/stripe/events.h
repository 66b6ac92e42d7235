#pragma once

// Stripe's events, as its list and its webhooks give them. Each is only a hint.

#include "adapters/adapter.h"

namespace oncepay {

// These are as in Adapter.
Task<absl::StatusOr<ListPart<Notification>>> ListStripeEvents(const Context& context,
                                                              absl::Time since,
                                                              const std::string& after);
absl::StatusOr<std::vector<Notification>> ParseStripeWebhook(
    const ProcessorCredentials& credentials, const RestRequest& request);

// Why a Stripe-Signature header does not prove that one of `secrets` signed `body` lately; or OK.
absl::Status CheckStripeSignature(std::string_view header, std::string_view body,
                                  const std::vector<std::string>& secrets, absl::Time now);

}  // namespace oncepay
