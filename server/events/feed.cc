#include "events/feed.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/limits.h"
#include "events/events_sql.h"

namespace oncepay {
namespace {

absl::Status CursorTooOld() {
  return CallerError(
      absl::StatusCode::kOutOfRange, "CURSOR_TOO_OLD",
      "The events after this cursor are no longer kept. List your payments instead.");
}

absl::Status ReadEvent(const Row& row, pb::Event& event) {
  event.set_sequence(row.Int(0));
  event.set_type(row.Text(1));
  *event.mutable_create_time() = ToTimestamp(row.Time(2));
  return event.type().starts_with("refund.")
             ? Restore(row.Bytea(3), row.Time(2), *event.mutable_refund())
             : Restore(row.Bytea(3), row.Time(2), *event.mutable_payment());
}

}  // namespace

std::string_view AppendEventsSql() { return events_sql::kAppend; }

std::string_view FeedAdvancedSql() { return events_sql::kAdvanced; }

absl::StatusOr<pb::ListEventsResponse> ReadEvents(Session& session, const std::string& user,
                                                  int64_t after_sequence, int count, size_t bytes) {
  // Read first, so that every event up to it is visible to the statements that follow.
  ABSL_ASSIGN_OR_RETURN(const Rows head, session.Run(events_sql::kHead, Params::Of(user)));
  const int64_t last = head.empty() ? 0 : head.front().Int(0);
  if (after_sequence > last) {
    return CallerError(
        absl::StatusCode::kOutOfRange, "CURSOR_AHEAD_OF_FEED",
        absl::StrCat("after_sequence is ahead of your feed, which ends at ", last, "."),
        {{"last_sequence", absl::StrCat(last)}});
  }
  pb::ListEventsResponse page;
  const int64_t end = std::min(last, after_sequence + count);
  size_t used = 0;
  for (int64_t cursor = after_sequence; cursor < end;) {
    ABSL_ASSIGN_OR_RETURN(
        const Rows rows,
        session.Run(events_sql::kRead,
                    Params::Of(user, cursor, std::min(end - cursor, limits::kRowsAtOnce),
                               static_cast<int64_t>(bytes - used))));
    if (rows.empty()) return CursorTooOld();
    for (const Row& row : rows) {
      if (row.Int(0) != ++cursor) return CursorTooOld();
      pb::Event& event = *page.add_events();
      ABSL_RETURN_IF_ERROR(ReadEvent(row, event));
      used += event.ByteSizeLong();
      if (used >= bytes) return page;
    }
  }
  return page;
}

}  // namespace oncepay
