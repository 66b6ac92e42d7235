#include "idempotency/key_record.h"

#include "absl/strings/str_split.h"
#include "base/errors.h"

namespace oncepay {

Used ReadUsed(const Row& row) {
  return {row.String("resource_id"), row.Bytea("request"), row.Bytea("answer"),
          absl::StrSplit(row.TextOrNull("erased_fields").value_or(""), ' ', absl::SkipEmpty())};
}

// The table spells a void as empty columns. Nothing outside this file knows that.

KeyRecord ReadKeyRecord(const Row& row) {
  KeyRecord record{Voided{}, row.Time("created_at"), row.Time("expires_at")};
  if (!row.Text("resource_id").empty()) record.content = ReadUsed(row);
  return record;
}

const Used& ColumnsOf(const KeyContent& content) {
  static const Used empty;
  const auto* used = std::get_if<Used>(&content);
  return used != nullptr ? *used : empty;
}

absl::Status KeyMayHaveExpired() {
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "IDEMPOTENCY_KEY_EXPIRED",
      "This call was first sent so long ago that its idempotency key may have expired. "
      "Find out whether it took effect before you send it under a new key.");
}

}  // namespace oncepay
