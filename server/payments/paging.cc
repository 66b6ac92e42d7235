#include "payments/paging.h"

#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/timestamps.h"

namespace oncepay {

std::string ToPageToken(const Cursor& cursor, std::string_view query) {
  const std::string place = absl::StrCat(absl::ToUnixMicros(cursor.create_time), " ", cursor.id);
  // A checksum against mistakes, not a signature: a forged token shows only the caller's own rows.
  return absl::WebSafeBase64Escape(
      absl::StrCat(place, " ", Sha256(absl::StrCat(place, query)).substr(0, 8)));
}

absl::StatusOr<Cursor> FromPageToken(std::string_view token, std::string_view query) {
  token = absl::StripAsciiWhitespace(token);
  std::string decoded;
  if (token.size() <= limits::kName && absl::WebSafeBase64Unescape(token, &decoded)) {
    const std::vector<std::string> parts = absl::StrSplit(decoded, absl::MaxSplits(' ', 2));
    if (int64_t micros = 0;
        parts.size() == 3 && absl::SimpleAtoi(parts[0], &micros) && IsPrintableAscii(parts[1])) {
      Cursor cursor{absl::FromUnixMicros(micros), parts[1]};
      if (IsValid(ToTimestamp(cursor.create_time)) && ToPageToken(cursor, query) == token)
        return cursor;
    }
  }
  return InvalidField("page_token", "must be the next_page_token of a call with the same filters");
}

}  // namespace oncepay
