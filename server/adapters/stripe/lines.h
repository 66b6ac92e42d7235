#pragma once

// Stripe's balance transactions, as statement lines.

#include "adapters/stripe/client.h"

namespace oncepay {

absl::StatusOr<std::vector<StatementLine>> ToLines(
    const std::vector<StripeTransaction>& transactions);

Task<absl::StatusOr<std::vector<StripeRefund>>> ListStripeRefunds(const Context& context,
                                                                  const std::string& intent,
                                                                  bool with_lines);

// These are as in Adapter.
Task<absl::StatusOr<Adapter::Lines>> ListStripeLines(const Context& context, const Period& period,
                                                     const std::string& after);
Task<absl::StatusOr<std::optional<Adapter::Lines>>> ListStripePayout(const Context& context,
                                                                     const std::string& payout,
                                                                     const std::string& after);
Task<absl::StatusOr<std::vector<StatementLine>>> StripeLinesOf(const Context& context,
                                                               const PaymentRecords& records);

}  // namespace oncepay
