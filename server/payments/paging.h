#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace oncepay {

// A place in a list that runs from newest to oldest: the next page has what sorts before it.
struct Cursor {
  absl::Time create_time = absl::InfiniteFuture();
  std::string id;
};

// `query` stands for the user and the filters. A token fits only the query that it came from.
std::string ToPageToken(const Cursor& cursor, std::string_view query);
absl::StatusOr<Cursor> FromPageToken(std::string_view token, std::string_view query);

}  // namespace oncepay
