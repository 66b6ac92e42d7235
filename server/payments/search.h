// ListPayments.
#pragma once

#include <string>

#include "domain/requests.h"
#include "postgres/session.h"

namespace oncepay {

Violations Normalize(pb::ListPaymentsRequest& request);
// Whether its time can grow with the data.
bool MayReadMuch(const pb::ListPaymentsRequest& normalized);
absl::StatusOr<pb::ListPaymentsResponse> ListPayments(Session& session, const std::string& user,
                                                      const pb::ListPaymentsRequest& normalized);

}  // namespace oncepay
