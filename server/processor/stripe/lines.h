// Stripe's balance transactions, as lines.
#pragma once

#include "processor/stripe/client.h"

namespace oncepay {

absl::StatusOr<std::vector<Line>> ToLines(const std::vector<StripeObject>& transactions);

// An intent's refunds, each with its lines.
absl::StatusOr<std::vector<StripeObject>> ListRefundsWithLines(const StripeClient& client,
                                                               const std::string& intent);

// These are as in Processor.
absl::StatusOr<Statement> FetchStripeLines(const StripeClient& client, const Period& period,
                                           const std::string& cursor);
absl::StatusOr<std::vector<Line>> FetchStripeLinesOf(const StripeClient& client, const Book& book);
absl::StatusOr<std::optional<Statement>> FetchStripePayout(const StripeClient& client,
                                                           const std::string& payout,
                                                           const std::string& cursor);

}  // namespace oncepay
