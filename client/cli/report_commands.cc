#include "cli/report_commands.h"

#include "absl/numeric/int128.h"
#include "cli/lists.h"

namespace oncepay::cli {
namespace {

absl::Status PrintSummary(const Client& client, bool json) {
  ABSL_ASSIGN_OR_RETURN(const TimeRange range, given.range.NonEmptyIn(time_zone));
  ABSL_ASSIGN_OR_RETURN(const auto request, InRange<pb::GetSummaryRequest>());
  ABSL_ASSIGN_OR_RETURN(const pb::Summary summary, client.GetSummary(request));
  if (!json) std::cerr << "Money that moved " << range.Describe(time_zone) << ":\n";
  Print(summary, json);
  if (!json && !summary.final()) {
    std::cerr << "These totals are not final: "
              << (range.end ? "that time has not ended, or is not reconciled yet.\n"
                            : "give them an end, with --during or --to.\n");
  }
  return absl::OkStatus();
}

struct Sums {
  int64_t lines = 0;
  absl::int128 gross = 0;
  absl::int128 fee = 0;
  absl::int128 net = 0;
};

std::string Shown(absl::int128 sum, const std::string& currency) {
  const auto narrowed = static_cast<int64_t>(sum);
  return narrowed == sum ? FormatMoney(narrowed, currency)
                         : absl::StrCat(sum, " minor units of ", currency);
}

absl::Status PrintPayout(const Client& client, bool json) {
  ABSL_ASSIGN_OR_RETURN(const auto request, SettlementsWanted());
  ListPrinter printer(json);
  std::map<std::string, Sums> totals;
  bool has_other_lines = false;
  bool has_failed = false;
  ABSL_RETURN_IF_ERROR(ForEachPage(
      client, &Client::ListSettlements, request, [&](const pb::ListSettlementsResponse& page) {
        for (const pb::Settlement& line : page.settlements()) {
          Sums& sums = totals[line.currency()];
          sums = {sums.lines + 1, sums.gross + line.gross_amount(), sums.fee + line.fee_amount(),
                  sums.net + line.net_amount()};
          has_failed |= line.payout_failed();
        }
        has_other_lines |= page.payout_has_other_lines();
        if (totals.empty()) {
          return absl::NotFoundError(
              "None of your lines is in that payout. `oncepay report settlements` shows each "
              "line's.");
        }
        printer.Add(page, page.next_page_token().empty());
        return CheckOutput();
      }));
  std::ostream& out = json ? std::cerr : std::cout;
  for (const auto& [currency, sums] : totals) {
    out << "Lines: " << sums.lines << ". Gross " << Shown(sums.gross, currency) << ", fees "
        << Shown(sums.fee, currency) << ", net " << Shown(sums.net, currency) << ".\n";
    if (!has_other_lines && !has_failed)
      out << "Paid out to the bank: " << Shown(sums.net, currency) << ".\n";
  }
  if (has_failed) out << "The bank sent this payout back.\n";
  if (has_other_lines) {
    out << "The payout has more lines, which are not yours to see, so this is not its whole "
           "amount. An operator can see all with `oncepayd payouts show "
        << ForTerminal(given.payout) << "`.\n";
  }
  return absl::OkStatus();
}

absl::StatusOr<pb::Activity> GetActivity(const Client& client) {
  ABSL_ASSIGN_OR_RETURN(auto request, InRange<pb::GetActivityRequest>());
  if (!request.has_start_time()) return absl::InvalidArgumentError("give --during or --from");
  if (!request.has_end_time()) Set(absl::Now(), *request.mutable_end_time());
  request.set_time_zone(time_zone.name());
  return client.GetActivity(request);
}

absl::StatusOr<pb::ListDiscrepanciesRequest> DiscrepanciesWanted() {
  pb::ListDiscrepanciesRequest request;
  request.set_include_closed(given.closed);
  request.set_account(given.account);
  return request;
}

}  // namespace

void AddReportCommands(CommandList& list) {
  list.BeginGroup("report", "Total the money, and match it with the processor's statement");
  list.AddRaw("summary", "Total the money that moved, for each currency", PrintSummary)
      .AtAccount()
      .Range();
  AddSettlementFilters(list.AddRaw("settlements", "List the processor's lines, newest first",
                                   Listing(&Client::ListSettlements, SettlementsWanted))
                           .Paged());
  list.Add("days", "Total captures and refunds by day; --json adds outcomes and declines",
           GetActivity)
      .AtAccount()
      .Range();
  list.AddRaw("payouts", "List payouts, newest first",
              Listing(&Client::ListPayouts,
                      [] { return absl::StatusOr<pb::ListPayoutsRequest>(std::in_place); }))
      .Paged();
  list.AddRaw("payout", "Show the lines of a payout, and what reached the bank", PrintPayout)
      .Option("payout", given.payout, "The processor's id for it", /*required=*/true);
  list.AddRaw("discrepancies", "List where the processor's statement disagrees",
              Listing(&Client::ListDiscrepancies, DiscrepanciesWanted))
      .Option("--include-closed", given.closed, "Also those that an operator has closed")
      .AtAccount()
      .Paged();
}

}  // namespace oncepay::cli
