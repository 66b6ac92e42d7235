#include "support/adyen_report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "support/adyen_requests.h"

namespace oncepay::test {
namespace adyen_report {
namespace {

constexpr std::string_view kHeader =
    "Company Account,Merchant Account,Psp Reference,Merchant Reference,Payment Method,"
    "Creation Date,TimeZone,Type,Modification Reference,Gross Currency,Gross Debit (GC),"
    "Gross Credit (GC),Exchange Rate,Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),"
    "Markup (NC),Scheme Fees (NC),Interchange (NC),Payment Method Variant,"
    "Modification Merchant Reference,Batch Number,Reserved4,Reserved5\n";

std::string Row(const std::string& merchant, int batch, const AdyenLine& line) {
  const int decimals = AdyenDecimals(line.currency).value();
  const auto money = [decimals](int64_t amount) -> std::string {
    if (amount <= 0) return "";
    std::string digits = absl::StrFormat("%0*d", decimals + 1, amount);
    if (decimals > 0) digits.insert(digits.size() - decimals, ".");
    return digits;
  };
  const bool has_payment = !line.psp.empty();
  const int64_t gross = has_payment ? line.gross : 0;
  // clang-format off
  Strings cells = {
      "LoopbackCompany", merchant, line.psp, line.reference, line.method,
      absl::FormatTime("%Y-%m-%d %H:%M:%S", line.time, absl::FixedTimeZone(3600)), "CET",
      line.type, line.modification,
      has_payment ? line.currency : "", money(-gross), money(gross), has_payment ? "1" : "",
      line.currency, money(-line.net()), money(line.net()),
      money(line.commission), money(line.markup), money(line.scheme_fees), money(line.interchange),
      line.method, line.modification_reference, absl::StrCat(batch), "", ""};
  // clang-format on
  for (std::string& cell : cells) {
    if (cell.find_first_of(",\"\r\n") != std::string::npos)
      cell = absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
  }
  return absl::StrJoin(cells, ",") + "\n";
}

}  // namespace
}  // namespace adyen_report

std::string SettleAdyenBatch(const std::string& merchant, int batch,
                             std::vector<AdyenLine>& lines) {
  std::string csv(adyen_report::kHeader);
  std::map<std::string, int64_t> balances;
  std::map<std::string, int64_t> fees;
  const auto write = [&](const AdyenLine& line) {
    csv += adyen_report::Row(merchant, batch, line);
    balances[line.currency] += line.net();
  };
  for (const AdyenLine& line : lines) {
    write(line);
    if (line.type == "Settled") fees[line.currency] += 10;
  }
  lines.clear();
  for (const auto& [currency, fee] : fees) write({"Fee", currency, -fee, "Transaction Fees"});
  for (const auto& [currency, balance] : balances) {
    if (balance < 0) {
      lines.push_back({"Balancetransfer", currency, balance, "From the last batch"});
      write({"Balancetransfer", currency, -balance, "To the next batch"});
    } else if (balance > 0) {
      write({"MerchantPayout", currency, -balance,
             absl::StrFormat("TX%dXT batch %d, %s", 1000000 + batch, batch, merchant)});
    }
  }
  return csv;
}

}  // namespace oncepay::test
