#include "postgres/params.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace oncepay {
namespace wire {

void AppendInt32(size_t number, std::string& out) {
  for (int shift = 24; shift >= 0; shift -= 8) out.push_back(static_cast<char>(number >> shift));
}

void PatchLength(size_t at, std::string& out) {
  const size_t length = out.size() - at - 4;
  for (int shift = 24; shift >= 0; shift -= 8) out[at++] = static_cast<char>(length >> shift);
}

Type Append(std::string_view text, std::string& out) {
  out += text;
  return {"text", 25};
}

Type Append(Bytes bytes, std::string& out) {
  out += bytes.data;
  return {"bytea", 17};
}

Type Append(int64_t bigint, std::string& out) {
  AppendInt32(static_cast<uint64_t>(bigint) >> 32, out);
  AppendInt32(static_cast<uint64_t>(bigint), out);
  return {"bigint", 20};
}

Type Append(absl::Time timestamptz, std::string& out) {
  // Infinite times saturate to the very values that PostgreSQL uses for infinity.
  constexpr absl::Time kYear2000 = absl::FromUnixSeconds(946'684'800);
  Append(absl::ToInt64Microseconds(timestamptz - kYear2000), out);
  return {"timestamptz", 1184};
}

Type Append(absl::Duration interval, std::string& out) {
  Append(absl::ToInt64Microseconds(interval), out);
  Append(int64_t{0}, out);  // Days and months.
  return {"interval", 1186};
}

}  // namespace wire

std::string& Params::AddArray(std::string_view name, std::string_view column, wire::Type type,
                              size_t length) {
  std::string& array = params_.emplace_back(Param{name, column, type}).value;
  // One dimension, a flag that PostgreSQL ignores, the element type, the length, the first index.
  for (const size_t field : {size_t{1}, size_t{0}, size_t{type.oid}, length, size_t{1}})
    wire::AppendInt32(field, array);
  return array;
}

std::string Params::Expand(std::string_view sql) const {
  struct Table {
    std::vector<std::string> arrays;
    std::vector<std::string_view> columns;
    std::vector<std::string_view> stored;
  };
  std::map<std::string_view, Table> tables;
  std::map<std::string, std::string> replacements;
  for (int number = 1; const Param& param : params_) {
    const std::string placeholder = absl::StrCat("$", number++, "::", param.type.name);
    if (param.column) {
      const std::string_view cast = param.stored_as.value_or("");
      tables[param.name].arrays.push_back(
          absl::StrCat(placeholder, "[]", cast.empty() ? "" : absl::StrCat("::", cast, "[]")));
      if (param.stored_as) tables[param.name].stored.push_back(*param.column);
      tables[param.name].columns.push_back(*param.column);
      replacements[absl::StrCat("@", param.name, ".", *param.column)] = placeholder + "[]";
    } else {
      replacements[absl::StrCat("@", param.name)] = placeholder;
    }
  }
  for (const auto& [name, table] : tables) {
    replacements[absl::StrCat("@", name, ".columns")] = absl::StrJoin(table.stored, ", ");
    replacements[absl::StrCat("@", name, ".assignments")] =
        absl::StrJoin(table.stored, ", ", [](std::string* out, std::string_view column) {
          absl::StrAppend(out, column, " = excluded.", column);
        });
    replacements[absl::StrCat("@", name)] =
        absl::StrCat("unnest(", absl::StrJoin(table.arrays, ", "), ") WITH ORDINALITY AS ", name,
                     " (", absl::StrJoin(table.columns, ", "), ", position)");
  }
  return absl::StrReplaceAll(sql, replacements);
}

}  // namespace oncepay
