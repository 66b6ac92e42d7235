// A statement's parameters, by name. They travel in PostgreSQL's binary format, which needs no
// escaping and no parsing.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"

namespace oncepay {

// Marks a string as bytea rather than text.
struct Bytes {
  std::string_view data;
};

// One column of a table parameter. `project` gives a row's value; an empty optional is NULL.
template <typename Projection>
struct Column {
  Column(std::string_view column_name, Projection projection)
      : name(column_name), project(std::move(projection)) {}
  std::string_view name;
  Projection project;
};

namespace wire {

struct Type {
  std::string_view name;
  uint32_t oid;
};

void AppendInt32(size_t number, std::string& out);

// Each appends a value and returns its type.
Type Append(std::string_view text, std::string& out);
Type Append(Bytes bytes, std::string& out);
Type Append(int64_t bigint, std::string& out);
Type Append(absl::Time timestamptz, std::string& out);
Type Append(absl::Duration interval, std::string& out);
Type Append(std::same_as<bool> auto boolean, std::string& out) {
  out.push_back(boolean ? 1 : 0);
  return {"boolean", 16};
}

// Each appends an element of an array, with its length in front.
void PatchLength(size_t at, std::string& out);
template <typename Value>
Type AppendElement(const Value& value, std::string& out) {
  const size_t at = out.size();
  AppendInt32(0, out);
  const Type type = Append(value, out);
  PatchLength(at, out);
  return type;
}
template <typename Value>
Type AppendElement(const std::optional<Value>& value, std::string& out) {
  if (value) return AppendElement(*value, out);
  AppendInt32(UINT32_MAX, out);
  std::string unused;
  return Append(Value{}, unused);
}

}  // namespace wire

// Names are literals. A statement must use every parameter, and always get the same ones.
class Params {
 public:
  struct Param {
    std::string_view name;
    // Set for the columns of a table, each of which is an array.
    std::optional<std::string_view> column;
    wire::Type type;
    std::string value;
    // See MarkStored.
    std::optional<std::string_view> stored_as;
  };

  // `@name` in the statement is this value, with the SQL type of its C++ type.
  template <typename Value>
  Params& Set(std::string_view name, const Value& value) {
    Param& param = params_.emplace_back(Param{.name = name});
    param.type = wire::Append(value, param.value);
    return *this;
  }

  // `FROM @name` is a table of that name with these columns, and `position`, which counts from 1.
  // `@name.column` is one of them as an array.
  template <typename Rows, typename... Projections>
  Params& SetTable(std::string_view name, const Rows& rows, const Column<Projections>&... columns) {
    (AddColumn(name, rows, columns), ...);
    return *this;
  }

  // Says that the last column is one of its table's, of that SQL type if one is given.
  // `@name.columns` lists such columns, and `@name.assignments` sets each from `excluded`.
  void MarkStored(std::string_view sql_type) { params_.back().stored_as = sql_type; }

  const std::vector<Param>& all() const { return params_; }
  // `sql` as PostgreSQL takes it, with numbered parameters.
  std::string Expand(std::string_view sql) const;

 private:
  template <typename Rows, typename Projection>
  void AddColumn(std::string_view name, const Rows& rows, const Column<Projection>& column) {
    using Element = std::decay_t<decltype(std::invoke(column.project, *rows.begin()))>;
    std::string unused;
    std::string& array =
        AddArray(name, column.name, wire::AppendElement(Element{}, unused), rows.size());
    for (const auto& row : rows) wire::AppendElement(std::invoke(column.project, row), array);
  }
  std::string& AddArray(std::string_view name, std::string_view column, wire::Type type,
                        size_t length);

  std::vector<Param> params_;
};

}  // namespace oncepay
