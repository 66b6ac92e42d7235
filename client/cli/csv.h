// CSV as spreadsheets save it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace oncepay::cli {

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
  bool ConsumeLineEnd();
  absl::Status ConsumeCell(std::string& cell);

  std::string_view rest_;
  char delimiter_;
  int line_ = 1;
};

// From --decimal-mark. With a comma, cells are written with semicolons between them.
inline bool decimal_comma = false;

// A cell that a spreadsheet keeps as text. It has an apostrophe in front of what would be
// rewritten, and wherever a formula could begin, even under another delimiter.
std::string TextCell(const std::string& text);
// A cell that a spreadsheet takes for a number.
std::string AmountCell(int64_t minor_units, std::string_view currency);
// One row, without its line ending.
std::string ToCsv(const std::vector<std::string>& cells);

}  // namespace oncepay::cli
