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

// With an apostrophe wherever a spreadsheet could see a formula begin, even one that takes
// semicolons for the delimiter.
std::string Defused(const std::string& text);
// As it stands in a row.
std::string Quoted(const std::string& cell);
// One row, with its line ending. No cell becomes a formula.
std::string ToCsv(const std::vector<std::string>& cells);

}  // namespace oncepay::cli
