#include "api/unary.h"

namespace oncepay {

void AddReportMethods(Handlers& handlers) {
  handlers.Add("/payments.v1.ReportService/GetSummary", Scope::kRead,
               ServeRead<GetSummary, pb::GetSummaryRequest, pb::Summary>);
  handlers.Add("/payments.v1.ReportService/GetActivity", Scope::kRead,
               ServeRead<GetActivity, pb::GetActivityRequest, pb::Activity>);
  handlers.Add("/payments.v1.ReportService/ListPayouts", Scope::kRead,
               ServeRead<ListPayouts, pb::ListPayoutsRequest, pb::ListPayoutsResponse>);
  handlers.Add("/payments.v1.ReportService/ListSettlements", Scope::kRead,
               ServeRead<ListSettlements, pb::ListSettlementsRequest, pb::ListSettlementsResponse>);
  handlers.Add(
      "/payments.v1.ReportService/ListDiscrepancies", Scope::kRead,
      ServeRead<ListDiscrepancies, pb::ListDiscrepanciesRequest, pb::ListDiscrepanciesResponse>);
}

}  // namespace oncepay
