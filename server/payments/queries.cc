#include "payments/queries.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "payments/paging.h"
#include "payments/payments_sql.h"
#include "payments/rows.h"

namespace oncepay {
namespace {

template <typename Resource>
absl::StatusOr<Resource> GetOne(Session& session, std::string_view statement,
                                Resource (*read)(const Row&), const OwnedId& id,
                                std::string_view name) {
  ABSL_ASSIGN_OR_RETURN(
      auto found,
      session.Query(statement, Params().Set("user_id", id.first).Set("id", id.second), read));
  if (found.empty()) return NotFound(name);
  return std::move(found.front());
}

template <typename Request>
Violations NormalizeOfPayment(Request& request, bool status_is_valid, std::string_view statuses) {
  Violations violations = NormalizeTimedPage(request);
  NormalizeOptionalId("payment_id", *request.mutable_payment_id(), violations);
  NormalizeAccount("account", *request.mutable_account(), violations);
  if (!status_is_valid) violations.Add("status", absl::StrCat("must be a ", statuses));
  return violations;
}

// For a statement that ends with {{payments/of_payment}}.
template <typename Request, typename Resource>
absl::StatusOr<std::string> FillPageOfPayment(Session& session, const std::string& user,
                                              const Request& request, std::string_view statement,
                                              Resource (*read)(const Row&),
                                              google::protobuf::RepeatedPtrField<Resource>& page) {
  const TimeSpan span(request);
  const std::string_view status = StoredNameOf(request.status());
  const std::string& payment = request.payment_id();
  Params filters;
  filters.Set("user_id", user).Set("status", status).Set("start_time", span.start);
  if (!payment.empty()) {
    ABSL_RETURN_IF_ERROR(GetPayment(session, user, payment).status());
    filters.Set("payment_id", payment);
  }
  if (!request.account().empty()) filters.Set("account", request.account());
  const std::string query =
      absl::StrCat(user, "\n", status, span.ToString(), payment, request.account());
  const std::string sql = absl::StrReplaceAll(
      statement, {{"$match", payment.empty() ? "true" : "payment_id = @payment_id"},
                  {"$counts", request.account().empty() ? "true" : payments_sql::kIsAtAccount}});
  return FillPage(request, query, filters, RowsOf(session, sql, read), page);
}

}  // namespace

const std::string_view kPaymentWaitsSql = payments_sql::kEndedWaits;

Violations Normalize(pb::ListRefundsRequest& request) {
  return NormalizeOfPayment(request, pb::RefundStatus_IsValid(request.status()), "RefundStatus");
}

Violations Normalize(pb::ListDisputesRequest& request) {
  return NormalizeOfPayment(request, pb::DisputeStatus_IsValid(request.status()), "DisputeStatus");
}

absl::StatusOr<pb::Payment> GetPayment(Session& session, const std::string& user,
                                       const std::string& id) {
  return GetOne(session, payments_sql::kGetPayment, ReadPayment, {user, id}, "payment");
}

absl::StatusOr<pb::Refund> GetRefund(Session& session, const std::string& user,
                                     const std::string& id) {
  return GetOne(session, payments_sql::kGetRefund, ReadRefund, {user, id}, "refund");
}

absl::StatusOr<pb::Dispute> GetDispute(Session& session, const std::string& user,
                                       const std::string& id) {
  return GetOne(session, payments_sql::kGetDispute, ReadDispute, {user, id}, "dispute");
}

absl::StatusOr<pb::ListRefundsResponse> ListRefunds(Session& session, const std::string& user,
                                                    const pb::ListRefundsRequest& request) {
  pb::ListRefundsResponse response;
  ABSL_ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                        FillPageOfPayment(session, user, request, payments_sql::kListRefunds,
                                          ReadRefund, *response.mutable_refunds()));
  return response;
}

absl::StatusOr<pb::ListDisputesResponse> ListDisputes(Session& session, const std::string& user,
                                                      const pb::ListDisputesRequest& request) {
  pb::ListDisputesResponse response;
  ABSL_ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                        FillPageOfPayment(session, user, request, payments_sql::kListDisputes,
                                          ReadDispute, *response.mutable_disputes()));
  return response;
}

}  // namespace oncepay
