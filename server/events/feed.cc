#include "events/feed.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/limits.h"
#include "events/events_sql.h"

namespace oncepay {
namespace {

struct Head {
  int64_t first;
  int64_t last;
  // The serial of the newest event that has no number yet.
  std::optional<int64_t> pending_through;
};

absl::StatusOr<Head> ReadHead(Session& session, const std::string& user) {
  return session.QueryOne(events_sql::kHead, Params().Set("user_id", user), [](const Row& row) {
    const int64_t last = row.Int("last");
    return Head{row.IntOrNull("first").value_or(last + 1), last, row.IntOrNull("pending_through")};
  });
}

absl::Status CursorAhead(int64_t last) {
  return CallerError(
      absl::StatusCode::kOutOfRange, "CURSOR_AHEAD_OF_FEED",
      absl::StrCat("after_sequence is ahead of your feed, which ends at ", last, "."),
      {{"last_sequence", absl::StrCat(last)}});
}

absl::Status CursorTooOld(Session& session, const std::string& user, int64_t cursor, int64_t last) {
  ABSL_ASSIGN_OR_RETURN(
      const int64_t first,
      session.QueryOne(events_sql::kFirstAfter, Params().Set("user_id", user).Set("after", cursor),
                       [&](const Row& row) { return row.IntOrNull("first").value_or(last + 1); }));
  return CallerError(absl::StatusCode::kOutOfRange, "CURSOR_TOO_OLD",
                     absl::StrCat("The events after this cursor are kept only from ", first,
                                  " on. List your payments instead."),
                     {{"first_sequence", absl::StrCat(first)}});
}

// No resource has two events of one type in one transaction, so this needs no column and no number.
// Callers store these ids: it can never change.
std::string IdOf(const pb::Event& event, absl::Time time) {
  return DerivedId("evt_", absl::StrCat(event.payment().id(), event.refund().id(),
                                        event.dispute().id(), event.saved_method().id(), " ",
                                        event.type(), " ", absl::ToUnixMicros(time)));
}

pb::Event ReadEvent(const Row& row) {
  pb::Event event;
  event.set_sequence(row.Int("sequence"));
  event.set_type(row.Text("type"));
  event.set_actor(row.TextOrNull("actor").value_or(""));
  const absl::Time time = row.Time("created_at");
  *event.mutable_create_time() = ToTimestamp(time);
  const auto restore = [&](std::string_view column, auto* resource) {
    if (!Restore(row.Bytea(column), time, *resource).ok())
      throw UnreadableRow(column, "is corrupt");
  };
  if (event.type().starts_with("refund.")) {
    restore("resource", event.mutable_refund());
  } else if (event.type().starts_with("dispute.")) {
    restore("resource", event.mutable_dispute());
  } else if (event.type().starts_with("saved_method.")) {
    restore("resource", event.mutable_saved_method());
  } else {
    restore("resource", event.mutable_payment());
  }
  if (row.TextOrNull("related_payment"))
    restore("related_payment", event.mutable_related_payment());
  event.set_id(IdOf(event, time));
  return event;
}

absl::Status ReadHistory(Session& session, const std::string& user, const Feed::Range& wanted,
                         pb::ListEventsResponse& page) {
  const Params payment = Params().Set("user_id", user).Set("payment_id", wanted.payment_id);
  size_t used = 0;
  for (int64_t cursor = wanted.after_sequence; page.events_size() < wanted.count;) {
    const int64_t count = std::min<int64_t>(wanted.count - page.events_size(), limits::kRowsAtOnce);
    ABSL_ASSIGN_OR_RETURN(
        std::vector<pb::Event> events,
        session.Query(events_sql::kHistory,
                      Params(payment).Set("after", cursor).Set("count", count), ReadEvent));
    for (pb::Event& event : events) {
      cursor = event.sequence();
      if (cursor > page.last_sequence() || used >= wanted.bytes) return absl::OkStatus();
      used += event.ByteSizeLong();
      *page.add_events() = std::move(event);
    }
    if (std::cmp_less(events.size(), count)) break;
  }
  if (!page.events().empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const bool exists,
                        session.QueryOne(events_sql::kHasPayment, payment,
                                         [](const Row& row) { return row.Bool("exists"); }));
  return exists ? absl::OkStatus() : NotFound("payment");
}

// The head was read first, so every event up to it is visible here.
absl::StatusOr<pb::ListEventsResponse> ReadPage(Session& session, const std::string& user,
                                                const Head& head, const Feed::Range& wanted) {
  pb::ListEventsResponse page;
  page.set_first_sequence(head.first);
  page.set_last_sequence(head.last);
  if (!wanted.payment_id.empty()) {
    ABSL_RETURN_IF_ERROR(ReadHistory(session, user, wanted, page));
    return page;
  }
  const int64_t end = std::min(head.last, wanted.after_sequence + wanted.count);
  size_t used = 0;
  for (int64_t cursor = wanted.after_sequence; cursor < end;) {
    ABSL_ASSIGN_OR_RETURN(
        std::vector<pb::Event> events,
        session.Query(events_sql::kRead,
                      Params()
                          .Set("user_id", user)
                          .Set("after", cursor)
                          .Set("count", std::min(end - cursor, limits::kRowsAtOnce))
                          .Set("bytes", static_cast<int64_t>(wanted.bytes - used)),
                      ReadEvent));
    if (events.empty()) return CursorTooOld(session, user, cursor, head.last);
    for (pb::Event& event : events) {
      if (event.sequence() != cursor + 1) return CursorTooOld(session, user, cursor, head.last);
      ++cursor;
      used += event.ByteSizeLong();
      *page.add_events() = std::move(event);
      if (used >= wanted.bytes) return page;
    }
  }
  return page;
}

}  // namespace

Feed::Feed(Pool& pool, Readers& readers)
    : readers_(readers),
      sequencer_(pool, [this] { waiters_.Wake(); }),
      waiters_(pool, events_sql::kAdvanced, [this](const Row& row) {
        sequencer_.Hurry(row.String("user_with_pending_events"));
      }) {}

void Feed::List(const Caller& caller, const Range& page, Reply<pb::ListEventsResponse> reply) {
  // The page, or else the serial of an event that must be numbered first.
  using Found = std::variant<pb::ListEventsResponse, int64_t>;
  readers_.Submit<Found>(
      caller,
      [user = caller.user, page](Session& session) -> absl::StatusOr<Found> {
        ABSL_ASSIGN_OR_RETURN(const Head head, ReadHead(session, user));
        if (head.pending_through) return *head.pending_through;
        if (page.after_sequence > head.last) return CursorAhead(head.last);
        return ReadPage(session, user, head, page);
      },
      [this, caller, page, reply = std::move(reply)](absl::StatusOr<Found> found) mutable {
        if (!found.ok()) return reply(found.status());
        if (auto* read = std::get_if<pb::ListEventsResponse>(&*found))
          return reply(std::move(*read));
        sequencer_.Await(
            caller, std::get<int64_t>(*found),
            [this, caller, page, reply = std::move(reply)](const absl::Status& numbered) mutable {
              numbered.ok() ? ListNumbered(caller, page, std::move(reply)) : reply(numbered);
            });
      });
}

void Feed::ListNumbered(const Caller& caller, const Range& page,
                        Reply<pb::ListEventsResponse> reply) {
  readers_.Submit<pb::ListEventsResponse>(
      caller,
      [user = caller.user, page](Session& session) -> absl::StatusOr<pb::ListEventsResponse> {
        ABSL_ASSIGN_OR_RETURN(const Head head, ReadHead(session, user));
        if (page.after_sequence > head.last) return CursorAhead(head.last);
        return ReadPage(session, user, head, page);
      },
      std::move(reply));
}

absl::StatusOr<pb::ListEventsResponse> ReadNumbered(Session& session, const std::string& user,
                                                    const Feed::Range& page) {
  ABSL_ASSIGN_OR_RETURN(const Head head, ReadHead(session, user));
  return ReadPage(session, user, head, page);
}

absl::StatusOr<int64_t> PlaceInFeed(Session& session, const std::string& user,
                                    std::optional<int64_t> after_sequence) {
  ABSL_ASSIGN_OR_RETURN(const int64_t last,
                        session.QueryOne(events_sql::kEnd, Params().Set("user_id", user),
                                         [](const Row& row) { return row.Int("last"); }));
  if (after_sequence > last) return CursorAhead(last);
  if (!after_sequence) return last;
  ABSL_RETURN_IF_ERROR(session.Run(events_sql::kHoldFeed, Params().Set("user_id", user)));
  ABSL_ASSIGN_OR_RETURN(const Head head, ReadHead(session, user));
  if (*after_sequence < head.first - 1)
    return CursorTooOld(session, user, *after_sequence, head.last);
  return *after_sequence;
}

}  // namespace oncepay
