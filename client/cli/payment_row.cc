#include "cli/payment_row.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "cli/amount.h"

namespace oncepay::cli {
namespace {

constexpr std::string_view kMetadata = "metadata.";
constexpr std::array<std::string_view, 9> kNames = {
    "key",       "amount",         "amount_minor", "currency",      "description",
    "reference", "payment_method", "customer",     "capture_method"};

std::string ColumnNamed(const std::string& cell) {
  std::string name = absl::AsciiStrToLower(absl::StrReplaceAll(cell, {{" ", "_"}, {"-", "_"}}));
  if (name.starts_with(kMetadata)) return absl::StrCat(kMetadata, cell.substr(kMetadata.size()));
  return name == "idempotency_key" ? "key" : name;
}

bool IsKnown(std::string_view name) { return std::ranges::find(kNames, name) != kNames.end(); }

size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : from) {
    size_t diagonal = costs[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i] ? 0 : 1);
      diagonal = std::exchange(costs[i + 1], std::min({replaced, costs[i] + 1, costs[i + 1] + 1}));
    }
  }
  return costs.back();
}

// Misspelt as in "curency", cut short as in "Ref.", or drawn out as in "Customer ID".
bool Resembles(std::string_view heading, std::string_view name) {
  const auto letters = [](std::string_view text) {
    std::string kept = absl::AsciiStrToLower(text);
    std::erase_if(kept, absl::ascii_ispunct);
    std::erase(kept, ' ');
    return kept;
  };
  const std::string given = letters(heading);
  const std::string known = letters(name);
  if (given.size() > 2 * known.size() + 8) return false;
  if (given.size() >= 3 && known.starts_with(given)) return true;
  const size_t slips = known.size() > 3 ? 2 : 1;
  return std::ranges::any_of(
      std::array{"", "id", "code", "token", "no", "number"}, [&](std::string_view suffix) {
        return EditDistance(absl::StripSuffix(given, suffix), known) <= slips;
      });
}

// Empty if the cell could be in any.
std::string_view ColumnThatHolds(std::string_view cell) {
  if (cell.starts_with("pm_") || cell.starts_with("spm_")) return "payment_method";
  if (cell.starts_with("cus_")) return "customer";
  return cell.size() == 3 && DecimalsOfAny(absl::AsciiStrToUpper(cell)) ? "currency" : "";
}

absl::Status CheckLength(std::string_view field, std::string_view text, int most) {
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  if (std::ranges::count_if(text, starts_character) <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(field, " must have at most ", most, " characters"));
}

absl::Status CheckToken(std::string_view field, std::string_view token) {
  if (std::ranges::count_if(token, absl::ascii_isdigit) < 12 ||
      token.find_first_not_of("0123456789 -./") != std::string_view::npos)
    return CheckLength(field, token, 255);
  return absl::InvalidArgumentError(
      absl::StrCat(field, " must be the processor's token, never a card number"));
}

// The limits of docs/api.md.
absl::Status CheckAsAServerWould(const Item& item) {
  const std::string& key = item.idempotency_key();
  const auto& request = item.request();
  if (!std::ranges::all_of(key, absl::ascii_isprint) || absl::StrContains(key, ','))
    return absl::InvalidArgumentError("the key must be printable ASCII, with no comma");
  if (request.amount() <= 0) return absl::InvalidArgumentError("amount must be greater than zero");
  if (!request.currency().empty() && !DecimalsOf(request.currency()))
    return absl::InvalidArgumentError("currency must be an active ISO 4217 code");
  if (request.metadata_size() > 50)
    return absl::InvalidArgumentError("metadata must have at most 50 entries");
  absl::Status status = CheckLength("the key", key, 255);
  status.Update(CheckLength("description", request.description(), 1000));
  status.Update(CheckLength("reference", request.reference(), 255));
  status.Update(CheckToken("payment_method", request.payment_method()));
  status.Update(CheckToken("customer", request.customer()));
  for (const auto& [name, value] : request.metadata()) {
    status.Update(CheckLength("metadata names", name, 40));
    status.Update(CheckLength("metadata values", value, 500));
  }
  return status;
}

}  // namespace

bool Columns::LooksLikeHeader(const CsvRow& row) {
  return std::ranges::count_if(row.cells, IsKnown, ColumnNamed) >= 2;
}

absl::StatusOr<Columns> Columns::Read(const CsvRow& header, std::string default_currency) {
  Columns columns;
  columns.width_ = header.cells.size();
  columns.default_currency_ = std::move(default_currency);
  for (size_t i = 0; i < header.cells.size(); ++i) {
    const std::string name = ColumnNamed(header.cells[i]);
    if (name.empty()) continue;
    if (!IsKnown(name) && !name.starts_with(kMetadata))
      columns.ignored_.emplace(i, header.cells[i]);
    else if (!columns.positions_.emplace(name, i).second)
      return absl::InvalidArgumentError(absl::StrCat("the column ", name, " is there twice"));
  }
  for (const auto& [position, heading] : columns.ignored_)
    ABSL_RETURN_IF_ERROR(columns.CheckIgnoredHeading(heading));
  if (!columns.Has("key") || columns.Has("amount") == columns.Has("amount_minor")) {
    return absl::InvalidArgumentError(
        "the header must name the column key, and either amount or amount_minor");
  }
  return columns;
}

// Ignoring a misspelt payment_method would make payments that are never charged.
absl::Status Columns::CheckIgnoredHeading(const std::string& heading) const {
  const auto refuse = [&](std::string_view advice) {
    return absl::InvalidArgumentError(
        absl::StrCat("the column \"", heading, "\" is unknown; ", advice,
                     ", or give it a quite different name to have it ignored"));
  };
  const bool has_amount = Has("amount") || Has("amount_minor");
  for (const std::string_view name : kNames) {
    const bool is_missing = name.starts_with("amount") ? !has_amount : !Has(name);
    if (is_missing && Resembles(heading, name)) return refuse(absl::StrCat("call it ", name));
  }
  if (Resembles(ColumnNamed(heading).substr(0, heading.find_first_of("._ -[:")), "metadata"))
    return refuse("call it metadata.NAME");
  if (Resembles(heading, "manual_capture"))
    return refuse("call it capture_method, and write manual or automatic");
  if (Resembles(heading, "off_session")) return refuse("pass --off-session instead");
  return absl::OkStatus();
}

// A heading in another language resembles nothing, but its cells can give it away.
absl::Status Columns::CheckIgnoredCells(const CsvRow& row) const {
  for (const auto& [position, heading] : ignored_) {
    const std::string& cell = row.cells[position];
    const std::string_view name = ColumnThatHolds(cell);
    if (name.empty() || Has(name) || absl::EqualsIgnoreCase(cell, Currency(row))) continue;
    return absl::InvalidArgumentError(absl::StrCat("the ignored column \"", heading, "\" holds ",
                                                   cell, "; call it ", name, ", or remove it"));
  }
  return absl::OkStatus();
}

std::string_view Columns::Cell(const CsvRow& row, std::string_view name) const {
  const auto column = positions_.find(name);
  if (column == positions_.end() || column->second >= row.cells.size()) return "";
  return row.cells[column->second];
}

// This is what protects a rerun once the key has expired.
std::string_view Columns::Reference(const CsvRow& row) const {
  const std::string_view written = Cell(row, "reference");
  return written.empty() ? Key(row) : written;
}

std::string Columns::Currency(const CsvRow& row) const {
  const std::string_view written = Cell(row, "currency");
  return absl::AsciiStrToUpper(written.empty() ? absl::StripAsciiWhitespace(default_currency_)
                                               : written);
}

absl::StatusOr<int64_t> Columns::Amount(const CsvRow& row, std::string_view currency) const {
  return Has("amount") ? ParseAmount(Cell(row, "amount"), currency)
                       : ParseMinorUnits(Cell(row, "amount_minor"));
}

absl::StatusOr<Item> Columns::ToItem(const CsvRow& row) const {
  // An unquoted "10,50" would otherwise pay 10.
  if (row.cells.size() > width_)
    return absl::InvalidArgumentError(
        "the row has more cells than the header; quote a cell that holds the delimiter");
  // And a file that was cut short might pay 12 for 1200.
  if (row.cells.size() < width_)
    return absl::InvalidArgumentError("the row has fewer cells than the header");
  if (Key(row).empty()) return absl::InvalidArgumentError("the key is empty");
  ABSL_RETURN_IF_ERROR(CheckIgnoredCells(row));
  Item item;
  item.set_idempotency_key(Key(row));
  auto& request = *item.mutable_request();
  request.set_currency(Currency(row));
  ABSL_ASSIGN_OR_RETURN(const int64_t amount, Amount(row, request.currency()));
  request.set_amount(amount);
  request.set_description(Cell(row, "description"));
  request.set_reference(Reference(row));
  request.set_payment_method(Cell(row, "payment_method"));
  request.set_customer(Cell(row, "customer"));
  const std::string capture = absl::AsciiStrToLower(Cell(row, "capture_method"));
  if (!capture.empty() && capture != "automatic" && capture != "manual")
    return absl::InvalidArgumentError("capture_method must be automatic or manual");
  if (capture == "manual") request.set_capture_method(::payments::v1::CAPTURE_METHOD_MANUAL);
  auto unnamed = std::ranges::count(row.cells, false, &std::string::empty);
  for (const auto& [name, position] : positions_) {
    if (row.cells[position].empty()) continue;
    --unnamed;
    if (name.starts_with(kMetadata))
      (*request.mutable_metadata())[name.substr(kMetadata.size())] = row.cells[position];
  }
  for (const auto& [position, heading] : ignored_) unnamed -= row.cells[position].empty() ? 0 : 1;
  if (unnamed > 0)
    return absl::InvalidArgumentError("the row has a value in a column with no name");
  ABSL_RETURN_IF_ERROR(CheckAsAServerWould(item));
  return item;
}

}  // namespace oncepay::cli
