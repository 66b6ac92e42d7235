// Adyen's settlement detail report.
#pragma once

#include <string>
#include <vector>

#include "absl/time/clock.h"

namespace oncepay::test {

// Amounts are in minor units. The net amount is the gross one less the fees.
struct AdyenLine {
  std::string type;
  std::string currency;
  // Negative for a debit. A line of no payment shows it as a net amount only.
  int64_t gross = 0;
  std::string modification;
  std::string modification_reference;
  std::string psp;
  std::string reference;
  std::string method;
  int64_t commission = 0;
  int64_t markup = 0;
  int64_t scheme_fees = 0;
  int64_t interchange = 0;
  absl::Time time = absl::Now();

  int64_t net() const { return gross - commission - markup - scheme_fees - interchange; }
};

// The CSV of `lines`, with a Fee and a MerchantPayout that bring each currency to nothing. A debt
// becomes a Balancetransfer instead, whose other half is all that is left in `lines`.
std::string SettleAdyenBatch(const std::string& merchant, int batch, std::vector<AdyenLine>& lines);

}  // namespace oncepay::test
