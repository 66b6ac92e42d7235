#include "finance/reports.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "finance/counted.h"
#include "finance/finance_sql.h"
#include "payments/paging.h"
#include "processing/discrepancies.h"

namespace oncepay {
namespace {

pb::Settlement ReadSettlement(const Row& row) {
  pb::Settlement line;
  line.set_id(row.Text("id"));
  line.set_kind(row.Text("kind"));
  line.set_gross_amount(row.Int("gross"));
  line.set_fee_amount(row.Int("fee"));
  line.set_net_amount(row.Int("net"));
  line.set_currency(row.Text("currency"));
  line.set_payout(row.Text("payout"));
  line.set_payout_failed(row.Bool("payout_failed"));
  line.set_payment_id(row.Text("payment_id"));
  line.set_refund_id(row.TextOrNull("refund_id").value_or(""));
  line.set_dispute_id(row.TextOrNull("dispute_id").value_or(""));
  line.set_reference(row.TextOrNull("reference").value_or(""));
  line.set_processor_reference(row.Text("processor_reference"));
  *line.mutable_create_time() = ToTimestamp(row.Time("created_at"));
  return line;
}

}  // namespace

Violations Normalize(pb::GetSummaryRequest& request) {
  Violations violations = CheckTimeSpan(request);
  NormalizeAccount("account", *request.mutable_account(), violations);
  return violations;
}

Violations Normalize(pb::ListSettlementsRequest& request) {
  Violations violations = NormalizeTimedPage(request);
  NormalizeOptionalId("payout", *request.mutable_payout(), violations);
  NormalizeOptionalId("payment_id", *request.mutable_payment_id(), violations);
  NormalizeAccount("account", *request.mutable_account(), violations);
  return violations;
}

Violations Normalize(pb::ListDiscrepanciesRequest& request) {
  Violations violations;
  request.set_page_size(PageSize(request.page_size(), violations));
  NormalizeAccount("account", *request.mutable_account(), violations);
  return violations;
}

absl::StatusOr<pb::Summary> GetSummary(Session& session, const std::string& user,
                                       const pb::GetSummaryRequest& request) {
  const TimeSpan span(request);
  pb::Summary summary;
  std::string too_large;
  ABSL_ASSIGN_OR_RETURN(const bool leaves_out_sandbox, LeavesOutSandbox(session));
  Params params = Params()
                      .Set("user_id", user)
                      .Set("start_time", span.start)
                      .Set("end_time", span.end)
                      .Set("leaves_out_sandbox", leaves_out_sandbox)
                      .Set("account", request.account());
  // Before the totals, so that it speaks of them and not of later ones.
  ABSL_RETURN_IF_ERROR(session.Run(finance_sql::kIsFinal, params, [&](const Row& row) {
    summary.set_final(row.Bool("is_final"));
  }));
  const std::string counts = Counts(leaves_out_sandbox, request.account());
  const std::string line_counts =
      Counts(leaves_out_sandbox, "") + (request.account().empty() ? "" : " AND account = @account");
  ABSL_RETURN_IF_ERROR(
      session.Run(absl::StrReplaceAll(finance_sql::kSummary,
                                      {{"$counts", counts}, {"$line_counts", line_counts}}),
                  params, [&](const Row& row) {
                    const auto sum = [&](std::string_view column) {
                      int64_t amount = 0;
                      if (!absl::SimpleAtoi(row.Text(column), &amount))
                        too_large = row.Text("currency");
                      return amount;
                    };
                    pb::Summary::Total& total = *summary.add_totals();
                    total.set_currency(row.Text("currency"));
                    total.set_captured_amount(sum("captured"));
                    total.set_refunded_amount(sum("refunded"));
                    total.set_disputed_amount(sum("disputed"));
                    total.set_fee_amount(sum("fee"));
                    total.set_net_amount(sum("net"));
                  }));
  if (too_large.empty()) return summary;
  return CallerError(
      absl::StatusCode::kOutOfRange, "TOTAL_TOO_LARGE",
      absl::StrCat("A total in ", too_large, " does not fit 64 bits. Ask for a shorter span."),
      {{"currency", too_large}});
}

absl::StatusOr<pb::ListSettlementsResponse> ListSettlements(
    Session& session, const std::string& user, const pb::ListSettlementsRequest& request) {
  const TimeSpan span(request);
  Params filters;
  filters.Set("user_id", user).Set("start_time", span.start);
  if (!request.account().empty()) filters.Set("account", request.account());
  pb::ListSettlementsResponse response;
  bool is_only_user = false;
  if (!request.payout().empty()) {
    filters.Set("payout", request.payout());
    ABSL_RETURN_IF_ERROR(session.Run(
        finance_sql::kShareOfPayout, Params().Set("user_id", user).Set("payout", request.payout()),
        [&](const Row& row) {
          is_only_user = row.Bool("is_only_user");
          response.set_payout_has_other_lines(row.Bool("is_being_fetched") ||
                                              (!is_only_user && row.Bool("has_other_lines")));
        }));
  }
  ABSL_ASSIGN_OR_RETURN(const bool leaves_out_sandbox, LeavesOutSandbox(session));
  filters.Set("with_own_lines", is_only_user);
  std::string match = request.payout().empty() ? "true" : "payout = @payout AND payout <> ''";
  if (!request.payment_id().empty()) {
    match += " AND payment_id = @payment_id";
    filters.Set("payment_id", request.payment_id());
  }
  const std::string sql = absl::StrReplaceAll(
      finance_sql::kListSettlements,
      {{"$match", match}, {"$counts", Counts(leaves_out_sandbox, request.account())}});
  ABSL_ASSIGN_OR_RETURN(
      *response.mutable_next_page_token(),
      FillPage(request,
               absl::StrCat("settlements\n", user, "\n", span.ToString(), request.payout(),
                            request.account(), request.payment_id()),
               filters, RowsOf(session, sql, ReadSettlement), *response.mutable_settlements()));
  return response;
}

absl::Status ReadWholePayout(
    Session& session, const std::string& payout,
    absl::FunctionRef<void(std::string_view user, const pb::Settlement&)> each) {
  return session.Run(finance_sql::kLinesOfPayout, Params().Set("payout", payout),
                     [&](const Row& row) { each(row.Text("user_id"), ReadSettlement(row)); });
}

absl::StatusOr<pb::ListDiscrepanciesResponse> ListDiscrepancies(
    Session& session, const std::string& user, const pb::ListDiscrepanciesRequest& request) {
  pb::ListDiscrepanciesResponse response;
  ABSL_ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                        FillPage(request,
                                 absl::StrCat("discrepancies\n", request.include_closed() ? 1 : 0,
                                              user, request.account()),
                                 Params()
                                     .Set("user_id", user)
                                     .Set("include_closed", request.include_closed())
                                     .Set("account", request.account()),

                                 RowsOf(session, finance_sql::kListDiscrepancies, ReadDiscrepancy),
                                 *response.mutable_discrepancies()));
  return response;
}

}  // namespace oncepay
