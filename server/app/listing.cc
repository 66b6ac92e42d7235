#include "app/listing.h"

#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/timestamps.h"

namespace oncepay {
namespace {

// A user's id is text that a terminal must not obey.
void AppendCell(std::string* out, const nlohmann::ordered_json& value) {
  if (value.is_string()) *out += absl::Utf8SafeCEscape(value.get<std::string>());
  if (value.is_array()) *out += absl::StrJoin(value, ",", AppendCell);
  if (value.is_number()) *out += value.dump();
}

}  // namespace

void Listing::Add(const std::vector<nlohmann::ordered_json>& values) {
  nlohmann::ordered_json& row = rows_.emplace_back();
  for (size_t i = 0; i < columns_.size(); ++i) row[columns_[i]] = values.at(i);
}

void Listing::Print(bool json) const {
  if (json) {
    std::cout << rows_.dump(-1, ' ', /*ensure_ascii=*/true,
                            nlohmann::json::error_handler_t::replace)
              << '\n';
    return;
  }
  std::cout << absl::AsciiStrToUpper(absl::StrJoin(columns_, "\t")) << '\n';
  for (const nlohmann::ordered_json& row : rows_)
    std::cout << absl::StrJoin(row, "\t", AppendCell) << '\n';
}

std::string ToSecond(absl::Time time) {
  return ToRfc3339(absl::FromUnixSeconds(absl::ToUnixSeconds(time)));
}

}  // namespace oncepay
