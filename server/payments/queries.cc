#include "payments/queries.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "domain/requests.h"
#include "payments/page_token.h"
#include "payments/payments_sql.h"
#include "payments/rows.h"

namespace oncepay {
namespace {

// The database keeps microseconds. Rounding up keeps both "at or after" and "before" exact.
absl::Time Bound(const google::protobuf::Timestamp& time) {
  return absl::UnixEpoch() + absl::Ceil(ToTime(time) - absl::UnixEpoch(), absl::Microseconds(1));
}

// Fills `page` with the resources from `fetch(cursor, count)`, and returns the next token.
template <typename Request, typename Resource, typename Fetch>
absl::StatusOr<std::string> FillPage(const Request& request, std::string_view query, Cursor cursor,
                                     Fetch fetch,
                                     google::protobuf::RepeatedPtrField<Resource>& page) {
  if (!request.page_token().empty()) {
    ABSL_ASSIGN_OR_RETURN(cursor, FromPageToken(request.page_token(), query));
  }
  for (size_t bytes = 0;;) {
    // One more than fits tells whether there is a next page.
    const int64_t count =
        std::min<int64_t>(request.page_size() - page.size() + 1, limits::kRowsAtOnce);
    ABSL_ASSIGN_OR_RETURN(std::vector<Resource> fetched, fetch(cursor, count));
    for (Resource& next : fetched) {
      if (page.size() == request.page_size() || bytes >= limits::kPageBytes)
        return ToPageToken(cursor, query);
      Resource& resource = *page.Add() = std::move(next);
      bytes += resource.ByteSizeLong();
      cursor = {ToTime(resource.create_time()), resource.id()};
    }
    if (std::cmp_less(fetched.size(), count)) return "";
  }
}

Params PageParams(const std::string& user, const Cursor& cursor, int64_t count) {
  Params params;
  params.Set("user_id", user)
      .Set("before_time", cursor.create_time)
      .Set("before_id", cursor.id)
      .Set("count", count);
  return params;
}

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

}  // namespace

Violations Normalize(pb::ListPaymentsRequest& request) {
  Violations violations;
  request.set_page_size(PageSize(request.page_size(), violations));
  if (!pb::PaymentStatus_IsValid(request.status()))
    violations.Add("status", "must be a PaymentStatus");
  CheckReference(request.reference(), violations);
  violations.CheckTime("start_time", request.start_time());
  violations.CheckTime("end_time", request.end_time());
  if (request.has_start_time() && request.has_end_time() &&
      ToTime(request.end_time()) < ToTime(request.start_time())) {
    violations.Add("end_time", "must not be before start_time");
  }
  return violations;
}

Violations Normalize(pb::ListRefundsRequest& request) {
  Violations violations;
  NormalizeId("payment_id", *request.mutable_payment_id(), violations);
  request.set_page_size(PageSize(request.page_size(), violations));
  return violations;
}

Violations Normalize(pb::ListDisputesRequest& request) {
  Violations violations;
  if (!request.payment_id().empty())
    NormalizeId("payment_id", *request.mutable_payment_id(), violations);
  if (!pb::DisputeStatus_IsValid(request.status()))
    violations.Add("status", "must be a DisputeStatus");
  request.set_page_size(PageSize(request.page_size(), violations));
  return violations;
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

absl::StatusOr<pb::ListPaymentsResponse> ListPayments(Session& session, const std::string& user,
                                                      const pb::ListPaymentsRequest& request) {
  const std::string_view status =
      request.status() == pb::PAYMENT_STATUS_UNSPECIFIED ? "" : NameOf(request.status());
  const absl::Time start =
      request.has_start_time() ? Bound(request.start_time()) : absl::InfinitePast();
  const absl::Time end =
      request.has_end_time() ? Bound(request.end_time()) : absl::InfiniteFuture();
  const bool by_reference = !request.reference().empty();
  const std::string_view stored_status = StoredNameOf(request.status());
  // Otherwise the index alone gives a count.
  const bool count_needs_rows = by_reference || stored_status == "PROCESSING";
  const auto filtered = [&](Params params, bool reads_rows = true) {
    params.Set("stored_status", stored_status).Set("start_time", start);
    if (reads_rows) params.Set("status", status);
    if (by_reference) params.Set("reference", request.reference());
    return params;
  };
  const auto fetch = [&](const Cursor& cursor, int64_t count) {
    return session.Query(
        by_reference ? payments_sql::kListPaymentsByReference : payments_sql::kListPayments,
        filtered(PageParams(user, cursor, count)), ReadPayment);
  };

  pb::ListPaymentsResponse response;
  const std::string query =
      absl::StrCat(user, "\n", status, "\n", ToRfc3339(start), ToRfc3339(end), request.reference());
  ABSL_ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                        FillPage(request, query, {end}, fetch, *response.mutable_payments()));
  if (request.include_total_size()) {
    ABSL_ASSIGN_OR_RETURN(
        const int64_t total,
        session.QueryOne(
            by_reference       ? payments_sql::kCountPaymentsByReference
            : count_needs_rows ? payments_sql::kCountPaymentsFromRows
                               : payments_sql::kCountPayments,
            filtered(Params().Set("user_id", user).Set("end_time", end), count_needs_rows),
            [](const Row& row) { return row.Int("count"); }));
    response.set_total_size(
        static_cast<int>(std::min<int64_t>(total, std::numeric_limits<int>::max())));
  }
  return response;
}

absl::StatusOr<pb::ListRefundsResponse> ListRefunds(Session& session, const std::string& user,
                                                    const pb::ListRefundsRequest& request) {
  ABSL_RETURN_IF_ERROR(GetPayment(session, user, request.payment_id()).status());
  const auto fetch = [&](const Cursor& cursor, int64_t count) {
    return session.Query(payments_sql::kListRefunds,
                         PageParams(user, cursor, count).Set("payment_id", request.payment_id()),
                         ReadRefund);
  };
  pb::ListRefundsResponse response;
  ABSL_ASSIGN_OR_RETURN(
      *response.mutable_next_page_token(),
      FillPage(request, request.payment_id(), {}, fetch, *response.mutable_refunds()));
  return response;
}

absl::StatusOr<pb::ListDisputesResponse> ListDisputes(Session& session, const std::string& user,
                                                      const pb::ListDisputesRequest& request) {
  if (!request.payment_id().empty()) {
    ABSL_RETURN_IF_ERROR(GetPayment(session, user, request.payment_id()).status());
  }
  const std::string_view status = StoredNameOf(request.status());
  const auto fetch = [&](const Cursor& cursor, int64_t count) {
    return session.Query(payments_sql::kListDisputes,
                         PageParams(user, cursor, count)
                             .Set("payment_id", request.payment_id())
                             .Set("status", status),
                         ReadDispute);
  };
  pb::ListDisputesResponse response;
  ABSL_ASSIGN_OR_RETURN(
      *response.mutable_next_page_token(),
      FillPage(request, absl::StrCat("disputes\n", user, "\n", status, request.payment_id()), {},
               fetch, *response.mutable_disputes()));
  return response;
}

}  // namespace oncepay
