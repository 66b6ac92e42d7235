// A CSV file of payments. docs/clients.md lists its columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "oncepay/client.h"

namespace oncepay::cli {

struct PaymentRow {
  int line = 0;
  absl::StatusOr<pb::BatchCreatePaymentsRequest::Item> item;
};

// Fails only if the file as a whole cannot be understood.
absl::StatusOr<std::vector<PaymentRow>> ParsePaymentFile(std::string_view text,
                                                         const std::string& default_currency);

}  // namespace oncepay::cli
