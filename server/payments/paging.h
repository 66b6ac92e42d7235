// What the lists share. Each runs from newest to oldest.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/errors.h"
#include "base/limits.h"
#include "domain/requests.h"
#include "postgres/session.h"

namespace oncepay {

// A place in a list: the next page has what sorts before it.
struct Cursor {
  absl::Time create_time = absl::InfiniteFuture();
  std::string id;
};

// `query` stands for the user and the filters. A token fits only the query that it came from.
std::string ToPageToken(const Cursor& cursor, std::string_view query);
absl::StatusOr<Cursor> FromPageToken(std::string_view token, std::string_view query);

// A request's `start_time` and `end_time`.
struct TimeSpan {
  template <typename Request>
  explicit TimeSpan(const Request& request) {
    // The database keeps microseconds. Rounding up keeps both "at or after" and "before" exact.
    const auto bound = [](const google::protobuf::Timestamp& time) {
      return absl::UnixEpoch() +
             absl::Ceil(ToTime(time) - absl::UnixEpoch(), absl::Microseconds(1));
    };
    if (request.has_start_time()) start = bound(request.start_time());
    if (request.has_end_time()) end = bound(request.end_time());
  }
  std::string ToString() const { return ToRfc3339(start) + ToRfc3339(end); }

  absl::Time start = absl::InfinitePast();
  absl::Time end = absl::InfiniteFuture();
};

template <typename Request>
Violations CheckTimeSpan(const Request& request) {
  Violations violations;
  violations.CheckTime("start_time", request.start_time());
  violations.CheckTime("end_time", request.end_time());
  if (request.has_start_time() && request.has_end_time() &&
      ToTime(request.end_time()) < ToTime(request.start_time())) {
    violations.Add("end_time", "must not be before start_time");
  }
  return violations;
}

template <typename Request>
Violations NormalizeTimedPage(Request& request) {
  Violations violations = CheckTimeSpan(request);
  request.set_page_size(PageSize(request.page_size(), violations));
  return violations;
}

// Fills `page`, and returns the next token. `fetch(Params)` gets `filters` with `@before_time`,
// `@before_id` and `@count` added, and returns resources.
template <typename Request, typename Resource, typename Fetch>
absl::StatusOr<std::string> FillPage(const Request& request, std::string_view query,
                                     const Params& filters, Fetch fetch,
                                     google::protobuf::RepeatedPtrField<Resource>& page) {
  Cursor cursor;
  if constexpr (requires { request.end_time(); }) cursor.create_time = TimeSpan(request).end;
  if (!request.page_token().empty()) {
    ABSL_ASSIGN_OR_RETURN(cursor, FromPageToken(request.page_token(), query));
  }
  for (size_t bytes = 0;;) {
    // One more than fits tells whether there is a next page.
    const int64_t count =
        std::min<int64_t>(request.page_size() - page.size() + 1, limits::kRowsAtOnce);
    Params params = filters;
    params.Set("before_time", cursor.create_time).Set("before_id", cursor.id).Set("count", count);
    ABSL_ASSIGN_OR_RETURN(std::vector<Resource> fetched, fetch(params));
    for (Resource& next : fetched) {
      if (page.size() == request.page_size() || bytes >= limits::kPageBytes)
        return ToPageToken(cursor, query);
      Resource& resource = *page.Add() = std::move(next);
      bytes += resource.ByteSizeLong();
      cursor = {ToTime(resource.create_time()), resource.id()};
    }
    if (std::cmp_less(fetched.size(), count)) return "";
  }
}

// A `fetch` that runs one statement.
template <typename Resource>
auto RowsOf(Session& session, std::string_view statement, Resource (*read)(const Row&)) {
  return [=, &session](const Params& params) { return session.Query(statement, params, read); };
}

}  // namespace oncepay
