#include "postgres/params.h"

#include <limits>

namespace oncepay::wire {

void AppendInt32(size_t number, std::string& out) {
  for (int shift = 24; shift >= 0; shift -= 8) out.push_back(static_cast<char>(number >> shift));
}

uint32_t Append(std::string_view text, std::string& out) {
  out += text;
  return 25;
}

uint32_t Append(Bytes bytes, std::string& out) {
  out += bytes.data;
  return 17;
}

uint32_t Append(int64_t bigint, std::string& out) {
  AppendInt32(static_cast<uint64_t>(bigint) >> 32, out);
  AppendInt32(static_cast<uint64_t>(bigint), out);
  return 20;
}

uint32_t Append(absl::Time timestamptz, std::string& out) {
  // Infinite times saturate to the very values that PostgreSQL uses for infinity.
  constexpr absl::Time kYear2000 = absl::FromUnixSeconds(946'684'800);
  Append(absl::ToInt64Microseconds(timestamptz - kYear2000), out);
  return 1184;
}

uint32_t Append(absl::Duration interval, std::string& out) {
  Append(absl::ToInt64Microseconds(interval), out);
  Append(int64_t{0}, out);  // Days and months.
  return 1186;
}

}  // namespace oncepay::wire
