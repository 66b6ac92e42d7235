// What a live key holds: a row of idempotency_keys.

#pragma once

#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "postgres/row.h"

namespace oncepay {

// A request took effect under the key.
struct Used {
  std::string resource_id;
  // The normalized request, and the resource as first answered, in Protobuf's encoding.
  std::string request;
  std::string answer;
  // What a redaction has erased from the request. These then match anything.
  std::vector<std::string> erased_fields;
};

// VoidKey got there first.
struct Voided {};

using KeyContent = std::variant<Used, Voided>;

struct KeyRecord {
  KeyContent content;
  absl::Time create_time;
  absl::Time expire_time;
};

Used ReadUsed(const Row& row);
KeyRecord ReadKeyRecord(const Row& row);
// The columns that hold `content`.
const Used& ColumnsOf(const KeyContent& content);

// For a late retry whose key could have expired.
absl::Status KeyMayHaveExpired();

}  // namespace oncepay
