// Reads. Requests have been through Normalize.

#pragma once

#include <string>

#include "base/errors.h"
#include "domain/resources.h"
#include "payments/v1/payment_service.pb.h"
#include "postgres/session.h"

namespace oncepay {

Violations Normalize(pb::ListRefundsRequest& request);
Violations Normalize(pb::ListDisputesRequest& request);

// Whether its time can grow with the data.
template <typename Request>
bool MayReadMuch(const Request& request) {
  if constexpr (requires { request.status(); })
    return request.payment_id().empty() && (request.status() != 0 || !request.account().empty());
  return false;
}

absl::StatusOr<pb::Payment> GetPayment(Session& session, const std::string& user,
                                       const std::string& id);
absl::StatusOr<pb::Refund> GetRefund(Session& session, const std::string& user,
                                     const std::string& id);
absl::StatusOr<pb::ListRefundsResponse> ListRefunds(Session& session, const std::string& user,
                                                    const pb::ListRefundsRequest& request);
absl::StatusOr<pb::Dispute> GetDispute(Session& session, const std::string& user,
                                       const std::string& id);
absl::StatusOr<pb::ListDisputesResponse> ListDisputes(Session& session, const std::string& user,
                                                      const pb::ListDisputesRequest& request);

// The statement of the Waiters for payments and refunds, and their goals. A wait's subject is an
// id, and one that names nothing is over at once. The row that ends it has the payment, if it is
// one.
extern const std::string_view kPaymentWaitsSql;
inline constexpr std::string_view kUntilSettled = "settled";
inline constexpr std::string_view kUntilPastAction = "past_action";
inline constexpr std::string_view kUntilRefundSettled = "refund_settled";

}  // namespace oncepay
