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
    return request.payment_id().empty() && request.status() != 0;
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

}  // namespace oncepay
