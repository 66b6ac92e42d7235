// CSV as spreadsheets save it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "oncepay/csv_reader.h"

namespace oncepay::cli {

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
