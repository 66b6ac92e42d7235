// The reads of ReportService. Requests have been through Normalize.
#pragma once

#include <string>

#include "base/errors.h"
#include "domain/resources.h"
#include "payments/v1/report_service.pb.h"
#include "postgres/session.h"

namespace oncepay {

Violations Normalize(pb::GetSummaryRequest& request);
Violations Normalize(pb::ListSettlementsRequest& request);
Violations Normalize(pb::ListDiscrepanciesRequest& request);

Violations Normalize(pb::GetActivityRequest& request);
Violations Normalize(pb::ListPayoutsRequest& request);

inline bool MayReadMuch(const pb::GetActivityRequest& /*request*/) { return true; }
inline bool MayReadMuch(const pb::ListPayoutsRequest& /*request*/) { return true; }
inline bool MayReadMuch(const pb::GetSummaryRequest& /*request*/) { return true; }

absl::StatusOr<pb::Summary> GetSummary(Session& session, const std::string& user,
                                       const pb::GetSummaryRequest& request);
absl::StatusOr<pb::Activity> GetActivity(Session& session, const std::string& user,
                                         const pb::GetActivityRequest& request);
absl::StatusOr<pb::ListPayoutsResponse> ListPayouts(Session& session, const std::string& user,
                                                    const pb::ListPayoutsRequest& request);
absl::StatusOr<pb::ListSettlementsResponse> ListSettlements(
    Session& session, const std::string& user, const pb::ListSettlementsRequest& request);
absl::StatusOr<pb::ListDiscrepanciesResponse> ListDiscrepancies(
    Session& session, const std::string& user, const pb::ListDiscrepanciesRequest& request);

// For operators: every user's lines, and the account's own, which have no user. Oldest first.
absl::Status ReadWholePayout(
    Session& session, const std::string& payout,
    absl::FunctionRef<void(std::string_view user, const pb::Settlement&)> each);

}  // namespace oncepay
