#include "adapters/adyen/report.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "adapters/adyen/client.h"
#include "oncepay/csv_reader.h"
#include "oncepay/currency.h"

namespace oncepay {
namespace {

constexpr std::string_view kFileName = "settlement_detail_report_batch_";
constexpr size_t kMostReportBytes = size_t{32} << 20;

constexpr auto kColumns = std::to_array<std::string_view>(
    {"Psp Reference", "Creation Date", "TimeZone", "Type", "Modification Reference",
     "Gross Currency", "Gross Debit (GC)", "Gross Credit (GC)", "Net Currency", "Net Debit (NC)",
     "Net Credit (NC)"});
// An account has those that its prices need.
constexpr auto kFeeColumns = std::to_array<std::string_view>(
    {"Commission (NC)", "Markup (NC)", "Scheme Fees (NC)", "Interchange (NC)"});

using Kind = std::pair<std::string_view, std::string_view>;
constexpr auto kKinds = std::to_array<Kind>({{"Settled", "charge"},
                                             {"CaptureFailed", "capture_failure"},
                                             {"Refunded", "refund"},
                                             {"RefundedReversed", "refund_failure"},
                                             {"RefundFailed", "refund_failure"},
                                             {"Chargeback", "dispute"},
                                             {"SecondChargeback", "dispute"},
                                             {"ChargebackReversed", "dispute_reversal"},
                                             {"Fee", kFee},
                                             {"InvoiceDeduction", kFee},
                                             {"MiscCosts", kFee},
                                             {"PaymentCost", kFee},
                                             {"MerchantPayout", kPayout},
                                             {"DepositCorrection", kReserve},
                                             {"ReserveAdjustment", kReserve},
                                             {"Balancetransfer", kTransfer}});

// A report names its zone as its clocks do, which is mostly no name of the system's.
using Offset = std::pair<std::string_view, int>;
constexpr auto kHoursEast = std::to_array<Offset>(
    {{"UTC", 0},   {"GMT", 0},   {"WET", 0},  {"WEST", 1}, {"BST", 1},  {"CET", 1},   {"CEST", 2},
     {"EET", 2},   {"EEST", 3},  {"SGT", 8},  {"HKT", 8},  {"JST", 9},  {"AEST", 10}, {"AEDT", 11},
     {"NZST", 12}, {"NZDT", 13}, {"BRT", -3}, {"EST", -5}, {"EDT", -4}, {"CST", -6},  {"CDT", -5},
     {"MST", -7},  {"MDT", -6},  {"PST", -8}, {"PDT", -7}});

class ReportRow {
 public:
  ReportRow(const std::vector<std::string>& header, const CsvRow& row)
      : header_(header), row_(row) {}

  absl::StatusOr<StatementLine> Read(const std::string& payout) const {
    if (row_.cells.size() != header_.size())
      return Fault(
          absl::StrCat("it has ", row_.cells.size(), " cells, and the header ", header_.size()));
    const auto* known = std::ranges::find(kKinds, Cell("Type"), &Kind::first);
    const std::string_view kind = known != kKinds.end() ? known->second : "other";
    StatementLine line{.payment_reference = Plain("Psp Reference"),
                       .is_routine = kind == kFee || kind == kReserve || kind == kTransfer};
    pb::Settlement& shown = line.shown;
    shown.set_id(absl::StrCat(payout, "_", row_.line));
    shown.set_kind(kind);
    shown.set_processor_reference(
        kind == kPayout              ? payout
        : kind.starts_with("refund") ? Plain("Modification Reference")
        : kind.starts_with("dispute")
            ? AdyenDisputeOf(line.payment_reference, Cell("Type") == "SecondChargeback")
            : line.payment_reference);
    ABSL_ASSIGN_OR_RETURN(*shown.mutable_create_time(), Time());
    ABSL_RETURN_IF_ERROR(ReadAmounts(line));
    return line;
  }

 private:
  absl::Status ReadAmounts(StatementLine& line) const {
    const std::string_view currency = Cell("Net Currency");
    const std::string_view paid_in = Cell("Gross Currency");
    if (!DecimalsOfAny(currency)) return Fault("its Net Currency is no ISO 4217 code");
    ABSL_ASSIGN_OR_RETURN(const int64_t net,
                          Difference("Net Credit (NC)", "Net Debit (NC)", currency));
    ABSL_ASSIGN_OR_RETURN(line.moved, Difference("Gross Credit (GC)", "Gross Debit (GC)", paid_in));
    int64_t fee = 0;
    for (const std::string_view column : kFeeColumns) {
      ABSL_ASSIGN_OR_RETURN(const int64_t part, Amount(column, currency));
      fee += part;
    }
    if (paid_in == currency && line.moved != 0) fee = line.moved - net;
    line.shown.set_currency(currency);
    line.shown.set_net_amount(net);
    line.shown.set_fee_amount(fee);
    line.shown.set_gross_amount(net + fee);
    return absl::OkStatus();
  }

  absl::Status Fault(std::string_view cause) const {
    return absl::InvalidArgumentError(absl::StrCat("line ", row_.line, " of the report: ", cause));
  }

  std::string_view Cell(std::string_view column) const {
    const auto found = std::ranges::find(header_, column);
    return found == header_.end() ? std::string_view() : row_.cells[found - header_.begin()];
  }
  std::string Plain(std::string_view column) const {
    return Word({{"cell", Cell(column)}}, "cell");
  }

  // From major units, rounded where Adyen has more decimals than ISO 4217.
  absl::StatusOr<int64_t> Amount(std::string_view column, std::string_view currency) const {
    std::string_view text = Cell(column);
    if (text.empty()) return 0;
    const bool is_negative = absl::ConsumePrefix(&text, "-");
    auto [whole, fraction] =
        std::pair<std::string, std::string>(absl::StrSplit(text, absl::MaxSplits('.', 1)));
    const std::optional<int> decimals = DecimalsOfAny(currency);
    const bool is_number = !whole.empty() && whole.size() <= 13 &&
                           std::ranges::all_of(whole + fraction, absl::ascii_isdigit);
    fraction.resize(decimals.value_or(0) + 1, '0');
    int64_t tenths = 0;
    if (!is_number || !absl::SimpleAtoi(whole + fraction, &tenths) || (!decimals && tenths != 0))
      return Fault(absl::StrCat("its ", column, " is no amount of a known currency"));
    return (tenths + 5) / 10 * (is_negative ? -1 : 1);
  }

  absl::StatusOr<int64_t> Difference(std::string_view credit, std::string_view debit,
                                     std::string_view currency) const {
    ABSL_ASSIGN_OR_RETURN(const int64_t in, Amount(credit, currency));
    ABSL_ASSIGN_OR_RETURN(const int64_t out, Amount(debit, currency));
    return in - out;
  }

  absl::StatusOr<google::protobuf::Timestamp> Time() const {
    const auto* zone = std::ranges::find(kHoursEast, Cell("TimeZone"), &Offset::first);
    if (zone == kHoursEast.end())
      return Fault("its TimeZone is not known; have Adyen write reports in UTC");
    absl::Time time;
    if (!absl::ParseTime("%E4Y-%m-%d %H:%M:%S", Cell("Creation Date"), &time, nullptr) ||
        time < absl::UnixEpoch() || time == absl::InfiniteFuture())
      return Fault("its Creation Date is no time");
    return ToTimestamp(time - absl::Hours(zone->second));
  }

  const std::vector<std::string>& header_;
  const CsvRow& row_;
};

// Not the webhook's, which is not signed and would get the key.
std::string ReportUrl(const ProcessorCredentials& credentials, std::string_view payout) {
  const std::string& url = credentials.url;
  return absl::StrCat(IsOnLoopback(credentials)    ? url.substr(0, url.find('/', sizeof "https:/"))
                      : IsLiveAtAdyen(credentials) ? "https://ca-live.adyen.com"
                                                   : "https://ca-test.adyen.com",
                      "/reports/download/MerchantAccount/", credentials.merchant_account, "/",
                      kFileName, payout.substr(payout.rfind('_') + 1), ".csv");
}

}  // namespace

std::string AdyenPayoutOf(const std::string& merchant, std::string_view file_name) {
  uint32_t batch = 0;
  const bool is_settlement = absl::ConsumePrefix(&file_name, kFileName) &&
                             absl::SimpleAtoi(file_name.substr(0, file_name.find('.')), &batch);
  return is_settlement ? absl::StrCat(merchant, "_batch_", batch) : "";
}

absl::StatusOr<std::vector<StatementLine>> ParseAdyenReport(std::string_view csv,
                                                            const std::string& payout) {
  CsvReader reader(absl::StripPrefix(csv, "\xEF\xBB\xBF"), ',');
  CsvRow header;
  ABSL_RETURN_IF_ERROR(reader.Next(header).status());
  for (const std::string_view column : kColumns) {
    if (std::ranges::count(header.cells, column) == 0)
      return absl::InvalidArgumentError(absl::StrCat("the report lacks the column ", column));
  }
  std::vector<StatementLine> lines;
  for (CsvRow row;;) {
    ABSL_ASSIGN_OR_RETURN(const bool has_row, reader.Next(row));
    if (!has_row) return lines;
    ABSL_ASSIGN_OR_RETURN(lines.emplace_back(), ReportRow(header.cells, row).Read(payout));
  }
}

Task<absl::StatusOr<std::optional<Adapter::Lines>>> FetchAdyenReport(const Context& context,
                                                                     const std::string& payout) {
  HttpRequest request;
  request.url = ReportUrl(context.credentials, payout);
  request.headers = {"X-API-Key: " + context.credentials.report_key};
  request.deadline = context.deadline;
  request.most_bytes = kMostReportBytes;
  // Another host, which says nothing of Checkout's rate or health.
  CO_ASSIGN_OR_RETURN(response, co_await context.http.Send(std::move(request)));
  if (response.status == 404) co_return absl::NotFoundError("Adyen has no such report");
  if (response.status != 200)
    co_return absl::UnavailableError(
        absl::StrCat("Adyen answered ", response.status, " for a report"));
  CO_ASSIGN_OR_RETURN(lines, ParseAdyenReport(response.body, payout));
  co_return Adapter::Lines{std::move(lines)};
}

}  // namespace oncepay
