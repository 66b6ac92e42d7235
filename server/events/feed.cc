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

pb::Event ReadEvent(const Row& row) {
  pb::Event event;
  event.set_sequence(row.Int("sequence"));
  event.set_type(row.Text("type"));
  const absl::Time time = row.Time("created_at");
  *event.mutable_create_time() = ToTimestamp(time);
  const absl::Status restored =
      event.type().starts_with("refund.")
          ? Restore(row.Bytea("resource"), time, *event.mutable_refund())
          : Restore(row.Bytea("resource"), time, *event.mutable_payment());
  if (!restored.ok()) throw UnreadableRow("resource", "is corrupt");
  return event;
}

}  // namespace

std::string_view FeedAdvancedSql() { return events_sql::kAdvanced; }

absl::StatusOr<pb::ListEventsResponse> ReadEvents(Session& session, const std::string& user,
                                                  int64_t after_sequence, int count, size_t bytes) {
  // Read first, so that every event up to it is visible to the statements that follow.
  int64_t last = 0;
  ABSL_RETURN_IF_ERROR(session.Run(events_sql::kHead, Params().Set("user_id", user),
                                   [&](const Row& row) { last = row.Int("last_sequence"); }));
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
        std::vector<pb::Event> events,
        session.Query(events_sql::kRead,
                      Params()
                          .Set("user_id", user)
                          .Set("after", cursor)
                          .Set("count", std::min(end - cursor, limits::kRowsAtOnce))
                          .Set("bytes", static_cast<int64_t>(bytes - used)),
                      ReadEvent));
    if (events.empty()) return CursorTooOld();
    for (pb::Event& event : events) {
      if (event.sequence() != ++cursor) return CursorTooOld();
      used += event.ByteSizeLong();
      *page.add_events() = std::move(event);
      if (used >= bytes) return page;
    }
  }
  return page;
}

}  // namespace oncepay
