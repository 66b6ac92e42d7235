#include "cli/payment_file.h"

#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/amount.h"
#include "cli/csv.h"

namespace oncepay::cli {
namespace {

using Item = pb::BatchCreatePaymentsRequest::Item;
// Positions by name.
using Columns = std::map<std::string, size_t>;

constexpr std::string_view kMetadata = "metadata.";
constexpr std::array<std::string_view, 9> kNames = {
    "key",       "amount",         "amount_minor", "currency",      "description",
    "reference", "payment_method", "customer",     "capture_method"};

absl::StatusOr<Columns> ReadHeader(const CsvRow& header) {
  Columns columns;
  for (size_t i = 0; i < header.cells.size(); ++i) {
    const std::string& cell = header.cells[i];
    std::string name = absl::AsciiStrToLower(absl::StrReplaceAll(cell, {{" ", "_"}, {"-", "_"}}));
    if (name == "idempotency_key") name = "key";
    if (name.starts_with(kMetadata)) {
      name = absl::StrCat(kMetadata, cell.substr(kMetadata.size()));
    } else if (!name.empty() && std::ranges::find(kNames, name) == kNames.end()) {
      // Skipping it could turn a misspelt payment_method into payments that are never charged.
      return absl::InvalidArgumentError(
          absl::StrCat("the column \"", cell, "\" is unknown; the first row may name ",
                       absl::StrJoin(kNames, ", "), " and metadata.NAME"));
    }
    if (!name.empty() && !columns.emplace(name, i).second)
      return absl::InvalidArgumentError(absl::StrCat("the column ", name, " is there twice"));
  }
  if (!columns.contains("key") || columns.contains("amount") == columns.contains("amount_minor")) {
    return absl::InvalidArgumentError(
        "the first row must name the column key, and either amount or amount_minor");
  }
  return columns;
}

absl::StatusOr<Item> ReadItem(const Columns& columns, size_t width, CsvRow row,
                              const std::string& default_currency) {
  // An unquoted "10,50" would otherwise pay 10.
  if (row.cells.size() > width)
    return absl::InvalidArgumentError(
        "the row has more cells than the first; quote a cell that holds the delimiter");
  // And a file that was cut short might pay 12 for 1200.
  if (row.cells.size() < width)
    return absl::InvalidArgumentError("the row has fewer cells than the first");
  const auto take = [&](const std::string& name) {
    return columns.contains(name) ? std::exchange(row.cells[columns.at(name)], "") : "";
  };
  const auto take_or = [&](const std::string& name, const std::string& fallback) {
    const std::string cell = take(name);
    return cell.empty() ? fallback : cell;
  };
  Item item;
  item.set_idempotency_key(take("key"));
  if (item.idempotency_key().empty()) return absl::InvalidArgumentError("the key is empty");
  pb::CreatePaymentRequest& request = *item.mutable_request();
  request.set_currency(absl::AsciiStrToUpper(take_or("currency", default_currency)));
  ABSL_ASSIGN_OR_RETURN(const int64_t amount, columns.contains("amount")
                                                  ? ParseAmount(take("amount"), request.currency())
                                                  : ParseMinorUnits(take("amount_minor")));
  request.set_amount(amount);
  request.set_description(take("description"));
  // This is what protects a rerun once the key has expired.
  request.set_reference(take_or("reference", item.idempotency_key()));
  request.set_payment_method(take("payment_method"));
  request.set_customer(take("customer"));
  const std::string capture = absl::AsciiStrToLower(take_or("capture_method", "automatic"));
  if (capture != "automatic" && capture != "manual")
    return absl::InvalidArgumentError("capture_method must be automatic or manual");
  if (capture == "manual") request.set_capture_method(pb::CAPTURE_METHOD_MANUAL);
  for (const auto& [name, position] : columns) {
    if (std::string value = take(name); !value.empty())
      (*request.mutable_metadata())[name.substr(kMetadata.size())] = std::move(value);
  }
  if (!std::ranges::all_of(row.cells, &std::string::empty))
    return absl::InvalidArgumentError("the row has a value in a column with no name");
  return item;
}

}  // namespace

absl::StatusOr<std::vector<PaymentRow>> ParsePaymentFile(std::string_view text,
                                                         const std::string& default_currency) {
  ABSL_ASSIGN_OR_RETURN(std::vector<CsvRow> rows, ParseCsv(text));
  if (rows.empty()) return absl::InvalidArgumentError("the file is empty");
  ABSL_ASSIGN_OR_RETURN(const Columns columns, ReadHeader(rows.front()));
  std::vector<PaymentRow> payments;
  // A repeat would look like a rerun, and its payment would silently be left out.
  std::map<std::string, int> first_lines;
  for (size_t i = 1; i < rows.size(); ++i) {
    const int line = rows[i].line;
    absl::StatusOr<Item> item =
        ReadItem(columns, rows.front().cells.size(), std::move(rows[i]), default_currency);
    for (const std::string_view name : {"key", "reference"}) {
      if (!item.ok()) break;
      const auto [first, is_new] = first_lines.emplace(
          absl::StrCat(name, name == "key" ? item->idempotency_key() : item->request().reference()),
          line);
      if (!is_new)
        item = absl::InvalidArgumentError(
            absl::StrCat("line ", first->second, " has the same ", name));
    }
    payments.push_back({line, std::move(item)});
  }
  return payments;
}

}  // namespace oncepay::cli
