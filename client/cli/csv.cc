#include "cli/csv.h"

#include <utf8_validity.h>

#include <boost/tokenizer.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace oncepay::cli {
namespace {

// Takes one record off `text`. Boost wants a literal quote escaped where spreadsheets double it.
absl::StatusOr<std::string> ConsumeRecord(std::string_view& text, char delimiter) {
  std::string record;
  bool quoted = false;
  bool cell_begun = false;
  while (!text.empty() && (quoted || text.front() != '\n')) {
    const char next = text.front();
    text.remove_prefix(1);
    if (next == '\\' || (next == '"' && (quoted ? absl::ConsumePrefix(&text, "\"") : cell_begun))) {
      record += '\\';
    } else if (next == '"') {
      quoted = !quoted;
      // A quote that was left open would otherwise swallow the rows up to the next one.
      const size_t after = text.find_first_not_of(' ');
      if (!quoted && after != std::string_view::npos && text[after] != delimiter &&
          text[after] != '\n')
        return absl::InvalidArgumentError("a quote is not closed where its cell ends");
    }
    cell_begun = next != delimiter && (cell_begun || next != ' ');
    record += next;
  }
  if (quoted) return absl::InvalidArgumentError("a quote is never closed");
  absl::ConsumePrefix(&text, "\n");
  return record;
}

}  // namespace

absl::StatusOr<std::vector<CsvRow>> ParseCsv(std::string_view text) {
  if (!utf8_range::IsStructurallyValid(text) || text.find('\0') != std::string_view::npos)
    return absl::InvalidArgumentError("the file is not UTF-8; save it as \"CSV UTF-8\"");
  const std::string unix_text =
      absl::StrReplaceAll(absl::StripPrefix(text, "\xEF\xBB\xBF"), {{"\r\n", "\n"}, {"\r", "\n"}});
  const size_t first_mark = unix_text.find_first_of(",;\t", unix_text.find_first_not_of(" \t\n"));
  const char delimiter = first_mark == std::string::npos ? ',' : unix_text[first_mark];
  std::vector<CsvRow> rows;
  int line = 1;
  for (std::string_view rest = unix_text; !rest.empty();) {
    const absl::StatusOr<std::string> record = ConsumeRecord(rest, delimiter);
    if (!record.ok())
      return absl::InvalidArgumentError(
          absl::StrCat("line ", line, ": ", record.status().message()));
    CsvRow row{line};
    using Separator = boost::escaped_list_separator<char>;
    for (const std::string& cell :
         boost::tokenizer<Separator>(*record, Separator('\\', delimiter, '"')))
      row.cells.emplace_back(absl::StripAsciiWhitespace(cell));
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
    line += 1 + static_cast<int>(std::ranges::count(*record, '\n'));
  }
  return rows;
}

}  // namespace oncepay::cli
