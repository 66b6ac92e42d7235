// Statement parameters in PostgreSQL's binary format, which needs no escaping and no parsing.
// The format carries no type, so a statement must cast each parameter: `$1::bigint`.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"

namespace oncepay {

// Marks a string as bytea rather than text.
struct Bytes {
  std::string_view data;
};

namespace wire {

void AppendInt32(size_t number, std::string& out);

// Each appends a value and returns its type's OID.
uint32_t Append(std::string_view text, std::string& out);
uint32_t Append(Bytes bytes, std::string& out);
uint32_t Append(int64_t bigint, std::string& out);
uint32_t Append(absl::Time timestamptz, std::string& out);
uint32_t Append(absl::Duration interval, std::string& out);
uint32_t Append(std::same_as<bool> auto boolean, std::string& out) {
  out.push_back(boolean ? 1 : 0);
  return 16;
}

}  // namespace wire

class Params {
 public:
  template <typename... Values>
  static Params Of(const Values&... values) {
    Params params;
    (params.Add(values), ...);
    return params;
  }

  template <typename Value>
  Params& Add(const Value& value) {
    wire::Append(value, values_.emplace_back());
    return *this;
  }

  // Adds one array for each projection, with an element for each row.
  template <typename Rows, typename... Projections>
  Params& AddColumns(const Rows& rows, Projections... projections) {
    (AddColumn(rows, projections), ...);
    return *this;
  }

  const std::vector<std::string>& values() const { return values_; }

 private:
  template <typename Rows, typename Projection>
  void AddColumn(const Rows& rows, Projection project) {
    using Element =
        std::decay_t<std::invoke_result_t<Projection, const typename Rows::value_type&>>;
    std::string& array = values_.emplace_back();
    std::string element;
    const size_t type = wire::Append(Element{}, element);
    // One dimension, no nulls, the element type, the length and the first index.
    for (const size_t field : {size_t{1}, size_t{0}, type, rows.size(), size_t{1}})
      wire::AppendInt32(field, array);
    for (const auto& row : rows) {
      element.clear();
      wire::Append(std::invoke(project, row), element);
      wire::AppendInt32(element.size(), array);
      array += element;
    }
  }

  std::vector<std::string> values_;
};

}  // namespace oncepay
