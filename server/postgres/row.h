#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"

namespace oncepay {

// Thrown while a row is being read. Session turns it into an INTERNAL error.
struct UnreadableRow : std::runtime_error {
  UnreadableRow(std::string_view column, std::string_view problem);
};

// One row of a result, by column name. A value that is missing, NULL or malformed is never guessed.
class Row {
 public:
  using Indexes = absl::flat_hash_map<std::string_view, int>;

  Row(const Indexes& columns, std::span<const std::optional<std::string_view>> values)
      : columns_(columns), values_(values) {}

  std::optional<std::string_view> TextOrNull(std::string_view column) const;
  std::string_view Text(std::string_view column) const;
  std::string String(std::string_view column) const { return std::string(Text(column)); }
  bool Bool(std::string_view column) const;
  int64_t Int(std::string_view column) const;
  std::optional<int64_t> IntOrNull(std::string_view column) const {
    return TextOrNull(column) ? std::optional(Int(column)) : std::nullopt;
  }
  std::string Bytea(std::string_view column) const;
  absl::Time Time(std::string_view column) const;
  std::optional<absl::Time> TimeOrNull(std::string_view column) const {
    return TextOrNull(column) ? std::optional(Time(column)) : std::nullopt;
  }
  // The value whose name, among `names`, the column holds.
  template <typename Value>
  Value Enum(std::string_view column, std::span<const std::string_view> names) const {
    const auto name = std::ranges::find(names, Text(column));
    if (name == names.end())
      throw UnreadableRow(column, "has a value that this release does not know");
    return static_cast<Value>(name - names.begin());
  }
  // The index, among a table parameter's `size` rows, that the column `position` names.
  size_t Index(size_t size) const;

 private:
  const Indexes& columns_;
  std::span<const std::optional<std::string_view>> values_;
};

}  // namespace oncepay
