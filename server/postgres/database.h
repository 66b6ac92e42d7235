#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace oncepay {

struct Database {
  std::string url;
  // As SQL names it. Every session is held to it, whatever becomes of the search path.
  std::string schema;
};

// Finds the schema that has Oncepay's tables, or that is to get them. Where there is any doubt it
// refuses, since a start on new, empty tables would let every live key pay again.
// `schema`, unless it is empty, takes the place of the search path.
absl::StatusOr<Database> FindDatabase(const std::string& url, const std::string& schema = "");

}  // namespace oncepay
