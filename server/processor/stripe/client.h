#pragma once

#include "processor/stripe/answer.h"
#include "processor/stripe/stripe.h"

namespace oncepay {

// The requests of one attempt or one look. They block, and keep to the rate and the deadline.
struct StripeClient {
  StripeAnswer Get(std::string_view path, Form query = {}) const;
  StripeAnswer Post(std::string_view path, Form form, std::string_view idempotency_key) const;
  // An intent's refunds or disputes: all of them, up to 10,000.
  absl::StatusOr<std::vector<StripeObject>> ListOf(std::string_view path,
                                                   const std::string& intent) const;

  const StripeOptions& options;
  Throttle& throttle;
  Priority priority;
  Errand errand;
  // For the log.
  std::string_view resource_id;
};

}  // namespace oncepay
