#include "postgres/row.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace oncepay {

UnreadableRow::UnreadableRow(std::string_view column, std::string_view problem)
    : std::runtime_error(absl::StrCat("the column ", column, " ", problem)) {}

std::optional<std::string_view> Row::TextOrNull(std::string_view column) const {
  const auto found = columns_.find(column);
  if (found == columns_.end()) throw UnreadableRow(column, "is not in the result");
  return values_[found->second];
}

std::string_view Row::Text(std::string_view column) const {
  if (const auto text = TextOrNull(column)) return *text;
  throw UnreadableRow(column, "is NULL");
}

bool Row::Bool(std::string_view column) const {
  if (const std::string_view text = Text(column); text == "t" || text == "f") return text == "t";
  throw UnreadableRow(column, "is not a boolean");
}

int64_t Row::Int(std::string_view column) const {
  if (int64_t number = 0; absl::SimpleAtoi(Text(column), &number)) return number;
  throw UnreadableRow(column, "is not an integer");
}

std::string Row::Bytea(std::string_view column) const {
  std::string_view text = Text(column);
  if (std::string bytes; absl::ConsumePrefix(&text, "\\x") && absl::HexStringToBytes(text, &bytes))
    return bytes;
  throw UnreadableRow(column, "is not bytea in hexadecimal");
}

absl::Time Row::Time(std::string_view column) const {
  if (absl::Time time; absl::ParseTime("%Y-%m-%d %H:%M:%E*S%Ez", Text(column), &time, nullptr))
    return time;
  throw UnreadableRow(column, "is not a finite time");
}

size_t Row::Index(size_t size) const {
  if (const int64_t position = Int("position"); position > 0 && std::cmp_less_equal(position, size))
    return position - 1;
  throw UnreadableRow("position", "names no row of the parameter");
}

}  // namespace oncepay
