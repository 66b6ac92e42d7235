#include "payments/search.h"

#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "payments/paging.h"
#include "payments/payments_sql.h"
#include "payments/rows.h"

namespace oncepay {
namespace {

using Search = pb::ListPaymentsRequest;

// The metadata index has no order, so its matches are sorted. Past this many, it is quicker to go
// through the payments in order.
constexpr int64_t kMostSortedMatches = 2000;

// The condition that a B-tree serves, if the request has one. It repeats a partial index's own.
std::string_view IndexedMatch(const Search& request) {
  if (!request.reference().empty()) return "reference = @reference";
  if (!request.reference_numbers().empty()) {
    return "(reference = ANY (@numbers.digits) OR "
           "ltrim(reference, '0') = ANY (@numbers.digits) AND reference ~ '^0[0-9]*$')";
  }
  if (!request.processor_reference().empty())
    return R"(processor_reference COLLATE "C" = @processor_reference AND processor_reference <> '')";
  if (!request.payer().empty()) return "payer = @payer";
  if (!request.customer().empty()) return R"(customer COLLATE "C" = @customer AND customer <> '')";
  return "";
}

bool HasUnindexedFilter(const Search& request) {
  return !request.metadata().empty() || !request.currency().empty() || !request.account().empty() ||
         request.min_amount() > 0 || request.max_amount() > 0;
}

Params CoarseFilters(const std::string& user, const Search& request) {
  Params params;
  params.Set("user_id", user)
      .Set("start_time", TimeSpan(request).start)
      .Set("status", StoredNameOf(request.status()));
  return params;
}

// For {{payments/payment_filters}}.
Params Filters(const std::string& user, const Search& request) {
  Params params = CoarseFilters(user, request);
  params.Set("reference", request.reference())
      .SetTable("numbers", request.reference_numbers(), Column("digits", std::identity()))
      .Set("customer", request.customer())
      .Set("payer", request.payer())
      .Set("processor_reference", request.processor_reference())
      .Set("metadata", ToJsonObject(request.metadata()))
      .Set("currency", request.currency())
      .Set("account", request.account())
      .Set("min_amount", request.min_amount())
      .Set("max_amount", request.max_amount() > 0 ? request.max_amount() : INT64_MAX);
  return params;
}

// The user and the filters.
std::string QueryOf(const std::string& user, Search request) {
  // A map has no fixed encoding.
  const std::string metadata = request.metadata().empty() ? "" : ToJsonObject(request.metadata());
  request.clear_metadata();
  request.clear_page_size();
  request.clear_page_token();
  request.clear_include_total_size();
  return absl::StrCat(user, "\n", metadata, request.SerializeAsString());
}

void NormalizeNumbers(Search& request, Violations& violations) {
  constexpr int kMostNumbers = 1000;
  if (request.reference_numbers_size() > kMostNumbers)
    violations.Add("reference_numbers", absl::StrCat("must have at most ", kMostNumbers));
  for (std::string& number : *request.mutable_reference_numbers()) {
    absl::StripAsciiWhitespace(&number);
    if (number.empty() || number.size() > limits::kName ||
        !std::ranges::all_of(number, absl::ascii_isdigit))
      return violations.Add("reference_numbers", "must each be a whole number, such as 00123");
    number.erase(0, number.find_first_not_of('0'));
  }
}

absl::StatusOr<int64_t> Count(Session& session, const std::string& user, const Search& request) {
  const std::string_view match = IndexedMatch(request);
  const bool index_suffices = match.empty() && !HasUnindexedFilter(request);
  const bool by_metadata = match.empty() && !request.metadata().empty();
  Params params = index_suffices ? CoarseFilters(user, request) : Filters(user, request);
  return session.QueryOne(absl::StrReplaceAll(index_suffices ? payments_sql::kCountPayments
                                              : by_metadata ? payments_sql::kCountPaymentsByMetadata
                                                            : payments_sql::kCountMatchingPayments,
                                              {{"$match", match.empty() ? "true" : match}}),
                          params.Set("end_time", TimeSpan(request).end),
                          [](const Row& row) { return row.Int("count"); });
}

}  // namespace

Violations Normalize(Search& request) {
  Violations violations = NormalizeTimedPage(request);
  if (!pb::PaymentStatus_IsValid(request.status()))
    violations.Add("status", "must be a PaymentStatus");
  CheckReference(request.reference(), violations);
  NormalizeNumbers(request, violations);
  NormalizeOptionalId("payer", *request.mutable_payer(), violations);
  NormalizeOptionalId("customer", *request.mutable_customer(), violations);
  NormalizeOptionalId("processor_reference", *request.mutable_processor_reference(), violations);
  NormalizeAccount("account", *request.mutable_account(), violations);
  CheckMetadata(request.metadata(), violations);
  // Not only active codes: old payments keep a withdrawn one.
  const std::string code = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(request.currency()));
  if (!request.currency().empty() &&
      (code.size() != 3 || !std::ranges::all_of(code, absl::ascii_isupper)))
    violations.Add("currency", "must be an ISO 4217 code, such as USD");
  request.set_currency(code);
  if (request.min_amount() < 0) violations.Add("min_amount", "must not be negative");
  if (request.max_amount() < 0) violations.Add("max_amount", "must not be negative");
  if (request.max_amount() > 0 && request.max_amount() < request.min_amount())
    violations.Add("max_amount", "must not be less than min_amount");
  return violations;
}

bool MayReadMuch(const Search& normalized) {
  return normalized.include_total_size() ||
         (IndexedMatch(normalized).empty() && HasUnindexedFilter(normalized));
}

absl::StatusOr<pb::ListPaymentsResponse> ListPayments(Session& session, const std::string& user,
                                                      const Search& normalized) {
  const std::string_view match = IndexedMatch(normalized);
  bool sorts_matches = match.empty() && !normalized.metadata().empty();
  const auto fetch = [&](const Params& params) -> absl::StatusOr<std::vector<pb::Payment>> {
    if (sorts_matches) {
      ABSL_ASSIGN_OR_RETURN(
          auto sorted,
          session.Query(payments_sql::kListPaymentsByMetadata,
                        Params(params).Set("most", kMostSortedMatches), [&](const Row& row) {
                          sorts_matches = row.Bool("is_whole");
                          return ReadPayment(row);
                        }));
      if (sorts_matches) return sorted;
    }
    if (match.empty()) return session.Query(payments_sql::kListPayments, params, ReadPayment);
    return session.Query(
        absl::StrReplaceAll(payments_sql::kListMatchingPayments, {{"$match", match}}), params,
        ReadPayment);
  };
  pb::ListPaymentsResponse response;
  ABSL_ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                        FillPage(normalized, QueryOf(user, normalized), Filters(user, normalized),
                                 fetch, *response.mutable_payments()));
  if (normalized.include_total_size()) {
    ABSL_ASSIGN_OR_RETURN(const int64_t total, Count(session, user, normalized));
    response.set_total_size(
        static_cast<int>(std::min<int64_t>(total, std::numeric_limits<int>::max())));
  }
  return response;
}

}  // namespace oncepay
