// Stripe's events, as its list and its webhooks give them.
#pragma once

#include "processor/stripe/client.h"

namespace oncepay {

// Whether an event, a snapshot or a thin one, is of a type that can change what we hold.
bool IsOfInterest(const StripeObject& event);
Hint HintOf(const StripeObject& event);

// As Processor::FetchChanges.
absl::StatusOr<Changes> FetchStripeEvents(const StripeClient& client, const std::string& cursor);

// Why a Stripe-Signature header does not prove that one of `secrets` signed `body` lately; or OK.
absl::Status CheckStripeSignature(std::string_view header, std::string_view body,
                                  const std::vector<std::string>& secrets, absl::Time now);

}  // namespace oncepay
