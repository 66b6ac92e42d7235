// Stripe's balance transactions, as lines.
#pragma once

#include "processor/stripe/client.h"

namespace oncepay {

absl::StatusOr<std::vector<StatementLine>> ToLines(const std::vector<StripeObject>& transactions);

// An intent's refunds, each with its lines.
absl::StatusOr<std::vector<StripeObject>> ListRefundsWithLines(const StripeClient& client,
                                                               const std::string& intent);

// These are as in Processor.
absl::StatusOr<StatementPage> FetchStripeLines(const StripeClient& client, const Period& period,
                                               const std::string& cursor);
absl::StatusOr<std::vector<StatementLine>> FetchStripeLinesOf(const StripeClient& client,
                                                              const PaymentRecords& records);
absl::StatusOr<std::optional<StatementPage>> FetchStripePayout(const StripeClient& client,
                                                               const std::string& payout,
                                                               const std::string& cursor);

}  // namespace oncepay
