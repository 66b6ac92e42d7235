#pragma once

#include "processor/stripe/answer.h"
#include "processor/stripe/stripe.h"

namespace oncepay {

// The requests of one attempt or one look. They block, and keep to the rate and the deadline.
struct StripeClient {
  StripeAnswer Get(std::string_view path, Form query = {}) const;
  // It is not sent after `send_by`.
  StripeAnswer Post(std::string_view path, Form form, std::string_view idempotency_key,
                    absl::Time send_by = absl::InfiniteFuture()) const;
  StripeAnswer Delete(std::string_view path) const;
  // All of a list, up to 10,000.
  absl::StatusOr<std::vector<StripeObject>> List(std::string_view path, const Form& filters) const;
  // An intent's refunds or disputes.
  absl::StatusOr<std::vector<StripeObject>> ListOf(std::string_view path,
                                                   const std::string& intent) const {
    return List(path, {{"payment_intent", intent}});
  }

  StripeAccess& access;
  Throttle& throttle;
  Priority priority;
  Errand errand;
  // For the log.
  std::string_view resource_id;
};

}  // namespace oncepay
