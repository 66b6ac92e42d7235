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

// Fills `page` with `read` of the rows from `fetch(cursor, count)`, and returns the next token.
template <typename Request, typename Resource, typename Fetch>
absl::StatusOr<std::string> FillPage(const Request& request, std::string_view query, Cursor cursor,
                                     Fetch fetch, Resource (*read)(const Row&, size_t),
                                     google::protobuf::RepeatedPtrField<Resource>& page) {
  if (!request.page_token().empty()) {
    ABSL_ASSIGN_OR_RETURN(cursor, FromPageToken(request.page_token(), query));
  }
  for (size_t bytes = 0;;) {
    // One more than fits tells whether there is a next page.
    const int64_t count =
        std::min<int64_t>(request.page_size() - page.size() + 1, limits::kRowsAtOnce);
    ABSL_ASSIGN_OR_RETURN(const Rows rows, fetch(cursor, count));
    for (const Row& row : rows) {
      if (page.size() == request.page_size() || bytes >= limits::kPageBytes)
        return ToPageToken(cursor, query);
      Resource& resource = *page.Add() = read(row, 0);
      bytes += resource.ByteSizeLong();
      cursor = {ToTime(resource.create_time()), resource.id()};
    }
    if (std::cmp_less(rows.size(), count)) return "";
  }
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

absl::StatusOr<pb::Payment> GetPayment(Session& session, const std::string& user,
                                       const std::string& id) {
  static const std::string statement = WithColumns(payments_sql::kGetPayment);
  ABSL_ASSIGN_OR_RETURN(const Rows rows, session.Run(statement, Params::Of(user, id)));
  if (rows.empty()) return NotFound("payment");
  return ReadPayment(rows.front());
}

absl::StatusOr<pb::Refund> GetRefund(Session& session, const std::string& user,
                                     const std::string& id) {
  static const std::string statement = WithColumns(payments_sql::kGetRefund);
  ABSL_ASSIGN_OR_RETURN(const Rows rows, session.Run(statement, Params::Of(user, id)));
  if (rows.empty()) return NotFound("refund");
  return ReadRefund(rows.front());
}

absl::StatusOr<pb::ListPaymentsResponse> ListPayments(Session& session, const std::string& user,
                                                      const pb::ListPaymentsRequest& request) {
  static const std::string by_status = WithColumns(payments_sql::kListPayments);
  static const std::string by_reference = WithColumns(payments_sql::kListPaymentsByReference);
  static const std::string count_by_reference =
      absl::StrCat(payments_sql::kCountPayments, "AND reference = $5::text");
  const std::string_view status =
      request.status() == pb::PAYMENT_STATUS_UNSPECIFIED ? "" : NameOf(request.status());
  const absl::Time start =
      request.has_start_time() ? Bound(request.start_time()) : absl::InfinitePast();
  const absl::Time end =
      request.has_end_time() ? Bound(request.end_time()) : absl::InfiniteFuture();
  const auto run = [&](std::string_view without_reference, std::string_view with_reference,
                       Params params) {
    if (request.reference().empty()) return session.Run(without_reference, params);
    return session.Run(with_reference, params.Add(request.reference()));
  };
  const auto fetch = [&](const Cursor& cursor, int64_t count) {
    return run(by_status, by_reference,
               Params::Of(user, status, start, cursor.create_time, cursor.id, count));
  };

  pb::ListPaymentsResponse response;
  const std::string query =
      absl::StrCat(user, "\n", status, "\n", ToRfc3339(start), ToRfc3339(end), request.reference());
  ABSL_ASSIGN_OR_RETURN(
      *response.mutable_next_page_token(),
      FillPage(request, query, {end}, fetch, ReadPayment, *response.mutable_payments()));
  if (request.include_total_size()) {
    ABSL_ASSIGN_OR_RETURN(const Rows total, run(payments_sql::kCountPayments, count_by_reference,
                                                Params::Of(user, status, start, end)));
    response.set_total_size(
        static_cast<int>(std::min<int64_t>(total.front().Int(0), std::numeric_limits<int>::max())));
  }
  return response;
}

absl::StatusOr<pb::ListRefundsResponse> ListRefunds(Session& session, const std::string& user,
                                                    const pb::ListRefundsRequest& request) {
  static const std::string statement = WithColumns(payments_sql::kListRefunds);
  ABSL_RETURN_IF_ERROR(GetPayment(session, user, request.payment_id()).status());
  const auto fetch = [&](const Cursor& cursor, int64_t count) {
    return session.Run(
        statement, Params::Of(user, request.payment_id(), cursor.create_time, cursor.id, count));
  };
  pb::ListRefundsResponse response;
  ABSL_ASSIGN_OR_RETURN(
      *response.mutable_next_page_token(),
      FillPage(request, request.payment_id(), {}, fetch, ReadRefund, *response.mutable_refunds()));
  return response;
}

std::string_view PaymentSettledSql() { return payments_sql::kSettled; }

}  // namespace oncepay
