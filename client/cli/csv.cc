#include "cli/csv.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/spreadsheet.h"
#include "oncepay/currency.h"

namespace oncepay::cli {

namespace {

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
