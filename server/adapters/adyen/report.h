#pragma once

// Adyen's statement is a settlement detail report for each payout batch.

#include "adapters/adapter.h"

namespace oncepay {

// Our id for the payout that a report's file is about, such as "Shop_batch_12". Empty for any other
// kind of report.
std::string AdyenPayoutOf(const std::string& merchant, std::string_view file_name);

// All of its lines, or else an error that names the cause.
absl::StatusOr<std::vector<StatementLine>> ParseAdyenReport(std::string_view csv,
                                                            const std::string& payout);

// As Adapter::ListPayout. NOT_FOUND if Adyen has no such report.
Task<absl::StatusOr<std::optional<Adapter::Lines>>> FetchAdyenReport(const Context& context,
                                                                     const std::string& payout);

}  // namespace oncepay
