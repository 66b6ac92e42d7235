#pragma once

// What becomes of an attempt that will never be captured. Its hold is canceled whenever it
// surfaces, and any money that it has taken is refunded. All of it is pure.

#include <vector>

#include "domain/attempt.h"

namespace oncepay {

class Release {
 public:
  // It changes the attempt in the payment's list, and its operation.
  Release(pb::Payment& payment, int index, std::optional<Operation>& operation)
      : amount_(payment.amount()),
        attempt_(*payment.mutable_attempts(index)),
        operation_(operation) {}

  // For an open or a chosen attempt.
  void Abandon();
  void Hear(const Outcome& heard, std::string_view operation_id, std::vector<Discrepancy>& found);
  // `refund_id` is ours, if the word has it.
  void HearOfRefund(const Outcome& heard, std::string_view refund_id,
                    std::vector<Discrepancy>& found);

 private:
  void Owe(OperationKind kind, int64_t amount);
  void Accept(const Outcome& heard);
  void End(pb::AttemptStatus status);
  void ReportCharge(int64_t amount, std::vector<Discrepancy>& found);

  const int64_t amount_;
  pb::Attempt& attempt_;
  std::optional<Operation>& operation_;
};

// Ends an open attempt, or one that was abandoned before it had been declined.
void Decline(pb::Attempt& attempt, const Outcome& heard);

}  // namespace oncepay
