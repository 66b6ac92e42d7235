// What earlier runs have paid, for rows that their key alone does not protect.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/payment_file.h"
#include "oncepay/client.h"

namespace oncepay::cli {

// For one batch of rows. Payments that failed or were canceled do not count.
class EarlierPayments {
 public:
  explicit EarlierPayments(const Client& client) : client_(client) {}

  // Casts doubt on each row whose key or reference is a payment's reference but for leading zeros.
  absl::Status DoubtRespeltNumbers(std::vector<PaymentRow>& rows);
  // The payment that has exactly this reference.
  absl::StatusOr<std::optional<pb::Payment>> HolderOf(const std::string& reference) const;

 private:
  absl::Status Doubt(std::string_view name, const std::string& identifier) const;

  const Client& client_;
  // For each number in the rows, without its leading zeros.
  std::map<std::string, std::vector<pb::Payment>, std::less<>> by_number_;
};

}  // namespace oncepay::cli
