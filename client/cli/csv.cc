#include "cli/csv.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "cli/spreadsheet.h"
#include "oncepay/currency.h"

namespace oncepay::cli {

namespace {

constexpr size_t kMostCells = 1000;
constexpr size_t kMostRowBytes = size_t{1} << 20;

std::string Defused(const std::string& text) {
  const char* const breaks = decimal_comma ? ",;\t\r\n" : ";\t\r\n";
  std::string safe = text.find_first_of("\t\r") == 0 ? "'" : "";
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(breaks, start), text.size() - 1) + 1;
    const std::string_view part = std::string_view(text).substr(start, end - start);
    // Some skip spaces or a quote first, and some take the full-width signs too.
    const std::string_view first =
        part.substr(std::min(part.find_first_not_of(" \""), part.size()));
    for (const std::string_view sign : {"=", "+", "-", "@", "＝", "＋", "－", "＠"}) {
      if (first.starts_with(sign)) safe += '\'';
    }
    safe += part;
    start = end;
  }
  return safe;
}

std::string Quoted(const std::string& cell) {
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

}  // namespace

bool CsvReader::ConsumeLineEnd() {
  const bool had_return = absl::ConsumePrefix(&rest_, "\r");
  const bool ended = absl::ConsumePrefix(&rest_, "\n") || had_return;
  if (ended) ++line_;
  return ended;
}

absl::Status CsvReader::ConsumeCell(std::string& cell) {
  const auto take_until = [&](auto is_end) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if(rest_, is_end));
    rest_.remove_prefix(taken.size());
    return taken;
  };
  const auto ends_line = [](char next) { return next == '\r' || next == '\n'; };
  const auto ends_cell = [&](char next) { return next == delimiter_ || ends_line(next); };
  take_until([](char next) { return next != ' '; });
  if (!absl::ConsumePrefix(&rest_, "\"")) {
    cell = take_until(ends_cell).substr(0, kMostRowBytes + 1);
    return absl::OkStatus();
  }
  while (true) {
    cell += take_until([&](char next) {
              return next == '"' || ends_line(next);
            }).substr(0, kMostRowBytes + 1);
    if (rest_.empty() || cell.size() > kMostRowBytes)
      return absl::InvalidArgumentError("a quote is never closed");
    if (ConsumeLineEnd()) {
      cell += '\n';
    } else if (absl::ConsumePrefix(&rest_, "\"\"")) {
      cell += '"';
    } else {
      rest_.remove_prefix(1);
      // A quote that was left open would otherwise swallow the rows up to the next one.
      return absl::StripAsciiWhitespace(take_until(ends_cell)).empty()
                 ? absl::OkStatus()
                 : absl::InvalidArgumentError("a quote is not closed where its cell ends");
    }
  }
}

absl::StatusOr<bool> CsvReader::Next(CsvRow& row) {
  while (!rest_.empty()) {
    row.line = line_;
    row.cells.clear();
    const size_t before = rest_.size();
    do {
      absl::Status status = ConsumeCell(row.cells.emplace_back());
      if (row.cells.size() > kMostCells || before - rest_.size() > kMostRowBytes)
        status.Update(absl::InvalidArgumentError("a row has more than 1,000 cells or 1 MiB"));
      if (!status.ok())
        return absl::InvalidArgumentError(absl::StrCat("line ", row.line, ": ", status.message()));
      absl::StripAsciiWhitespace(&row.cells.back());
    } while (absl::ConsumePrefix(&rest_, {&delimiter_, 1}));
    ConsumeLineEnd();
    if (!std::ranges::all_of(row.cells, &std::string::empty)) return true;
  }
  return false;
}

std::string TextCell(const std::string& text) {
  return Defused(WouldBeRewritten(text) ? "'" + text : text);
}

std::string AmountCell(int64_t minor_units, std::string_view currency) {
  std::string number = FormatAmount(minor_units, currency);
  if (decimal_comma) std::ranges::replace(number, '.', ',');
  return number;
}

std::string ToCsv(const std::vector<std::string>& cells) {
  return absl::StrJoin(cells, decimal_comma ? ";" : ",",
                       [](std::string* out, const std::string& cell) { *out += Quoted(cell); });
}

}  // namespace oncepay::cli
