#include "cli/export.h"

#include <nlohmann/json.hpp>

#include "cli/csv.h"
#include "cli/lists.h"

namespace oncepay::cli {
namespace {

// Cells with their headings, ready for a spreadsheet.
using Cells = std::vector<std::pair<std::string_view, std::string>>;

std::string Text(const std::string& text) { return TextCell(ForTerminal(text, /*kept=*/"\t\r\n")); }

// With its offset, since a change of the clocks repeats an hour.
std::string TimeCell(const google::protobuf::Timestamp& time) {
  if (time.seconds() == 0) return "";
  return time_zone.Format(absl::FromUnixSeconds(time.seconds()), "%Y-%m-%d %H:%M:%S%Ez");
}

std::string Metadata(const google::protobuf::Map<std::string, std::string>& metadata) {
  nlohmann::json entries;
  for (const auto& [name, value] : metadata) entries[name] = value;
  return metadata.empty() ? "" : Text(entries.dump());
}

Cells CellsOf(const pb::Payment& p) {
  return {{"id", p.id()},
          {"created", TimeCell(p.create_time())},
          {"status", NameOf(p.status())},
          {"currency", p.currency()},
          {"amount", AmountCell(p.amount(), p.currency())},
          {"captured_amount", AmountCell(p.captured_amount(), p.currency())},
          {"refunded_amount", AmountCell(p.refunded_amount(), p.currency())},
          {"disputed_amount", AmountCell(p.disputed_amount(), p.currency())},
          {"captured", TimeCell(p.capture_time())},
          {"reference", Text(p.reference())},
          {"description", Text(p.description())},
          {"customer", Text(p.customer())},
          {"payment_method", Text(p.payment_method())},
          {"failure_code", Text(p.failure_code())},
          {"processor", p.processor()},
          {"processor_reference", Text(p.processor_reference())},
          {"metadata", Metadata(p.metadata())},
          {"account", Text(p.account())},
          {"payer", Text(p.payer())}};
}

Cells CellsOf(const pb::Refund& r) {
  return {{"id", r.id()},
          {"created", TimeCell(r.create_time())},
          {"status", NameOf(r.status())},
          {"currency", r.currency()},
          {"amount", AmountCell(r.amount(), r.currency())},
          {"payment_id", r.payment_id()},
          {"updated", TimeCell(r.update_time())},
          {"reference", Text(r.reference())},
          {"reason", Text(r.reason())},
          {"actor", r.actor()},
          {"external", r.external() ? "true" : "false"},
          {"failure_code", Text(r.failure_code())},
          {"processor_reference", Text(r.processor_reference())},
          {"metadata", Metadata(r.metadata())}};
}

Cells CellsOf(const pb::Dispute& d) {
  return {{"id", d.id()},
          {"created", TimeCell(d.create_time())},
          {"status", NameOf(d.status())},
          {"currency", d.currency()},
          {"amount", AmountCell(d.amount(), d.currency())},
          {"payment_id", d.payment_id()},
          {"updated", TimeCell(d.update_time())},
          {"inquiry", d.inquiry() ? "true" : "false"},
          {"reason", Text(d.reason())},
          {"evidence_due", TimeCell(d.evidence_due_time())},
          {"processor_reference", Text(d.processor_reference())},
          {"withdrawn_amount", AmountCell(d.withdrawn_amount(), d.currency())}};
}

Cells CellsOf(const pb::Settlement& s) {
  return {{"id", Text(s.id())},
          {"created", TimeCell(s.create_time())},
          {"kind", s.kind()},
          {"currency", s.currency()},
          {"gross_amount", AmountCell(s.gross_amount(), s.currency())},
          {"fee_amount", AmountCell(s.fee_amount(), s.currency())},
          {"net_amount", AmountCell(s.net_amount(), s.currency())},
          {"payout", Text(s.payout())},
          {"payout_failed", s.payout_failed() ? "true" : "false"},
          {"payment_id", s.payment_id()},
          {"refund_id", s.refund_id()},
          {"dispute_id", s.dispute_id()},
          {"processor_reference", Text(s.processor_reference())},
          {"reference", Text(s.reference())}};
}

void WriteRow(const Cells& cells, bool is_heading = false) {
  std::vector<std::string> row;
  for (const auto& [heading, cell] : cells) row.emplace_back(is_heading ? heading : cell);
  row.emplace_back(is_heading ? "time_zone" : time_zone.name());
  std::cout << ToCsv(row) << "\r\n";
}

// `resources_of(page)` gives a page's resources.
template <typename Request, typename Response, typename Resources>
Command Export(ListMethod<Request, Response> list, absl::StatusOr<Request> (*wanted)(),
               Resources resources_of) {
  return [=](const Client& client, bool json) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const TimeRange range, given.range.NonEmptyIn(time_zone));
    ABSL_ASSIGN_OR_RETURN(const Request request, wanted());
    std::optional<int64_t> rows;
    absl::Time reported = absl::Now();
    absl::Status status = ForEachPage(client, list, request, [&](const Response& page) {
      const auto& resources = resources_of(page);
      if (!rows && !json) {
        // Without this mark, Excel does not take the file for UTF-8.
        std::cout << "\xEF\xBB\xBF";
        WriteRow(CellsOf(typename std::decay_t<decltype(resources)>::value_type()),
                 /*is_heading=*/true);
      }
      for (const auto& resource : resources)
        json ? Print(resource, json) : WriteRow(CellsOf(resource));
      rows = rows.value_or(0) + resources.size();
      if (absl::Now() - reported > absl::Seconds(1)) {
        reported = absl::Now();
        std::cerr << *rows << " rows so far\n";
      }
      return CheckOutput();
    });
    if (status.ok())
      std::cerr << "Rows exported: " << *rows << ", " << range.Describe(time_zone) << ".\n";
    if (!status.ok() && rows) std::cerr << "The export is incomplete.\n";
    return status;
  };
}

}  // namespace

void AddExportCommands(CommandList& list) {
  list.BeginGroup("export", "Write a whole list as CSV, newest first");
  AddPaymentFilters(list.AddRaw("payments", "Export payments",
                                Export(&Client::ListPayments, PaymentsWanted,
                                       [](const auto& page) -> auto& { return page.payments(); })));
  AddRefundFilters(list.AddRaw("refunds", "Export refunds",
                               Export(&Client::ListRefunds, RefundsWanted,
                                      [](const auto& page) -> auto& { return page.refunds(); })));
  AddDisputeFilters(list.AddRaw("disputes", "Export disputes",
                                Export(&Client::ListDisputes, DisputesWanted,
                                       [](const auto& page) -> auto& { return page.disputes(); })));
  AddSettlementFilters(
      list.AddRaw("settlements", "Export the processor's lines",
                  Export(&Client::ListSettlements, SettlementsWanted,
                         [](const auto& page) -> auto& { return page.settlements(); })));
}

}  // namespace oncepay::cli
