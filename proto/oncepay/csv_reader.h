// Reads CSV: the client a spreadsheet's, and the server a processor's reports.

#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace oncepay {

struct CsvRow {
  // Where it starts, from 1.
  int line = 0;
  // Without surrounding white space.
  std::vector<std::string> cells;
};

// Reads one row at a time, with any line ending, and leaves out empty rows. A copy goes on from the
// same place.
class CsvReader {
 public:
  CsvReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  // False at the end.
  absl::StatusOr<bool> Next(CsvRow& row);

 private:
  static constexpr size_t kMostCells = 1000;
  static constexpr size_t kMostRowBytes = size_t{1} << 20;

  bool ConsumeLineEnd();
  absl::Status ConsumeCell(std::string& cell);

  std::string_view rest_;
  char delimiter_;
  int line_ = 1;
};

inline bool CsvReader::ConsumeLineEnd() {
  const bool had_return = absl::ConsumePrefix(&rest_, "\r");
  const bool ended = absl::ConsumePrefix(&rest_, "\n") || had_return;
  if (ended) ++line_;
  return ended;
}

inline absl::Status CsvReader::ConsumeCell(std::string& cell) {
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

inline absl::StatusOr<bool> CsvReader::Next(CsvRow& row) {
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

}  // namespace oncepay
