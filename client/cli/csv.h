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

// Reads UTF-8 as spreadsheets save it: with any line ending, a BOM, and commas, semicolons or tabs,
// whichever the first row uses. Leaves out empty rows.
absl::StatusOr<std::vector<CsvRow>> ParseCsv(std::string_view text);

}  // namespace oncepay::cli
