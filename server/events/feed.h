#pragma once

#include <string>
#include <string_view>

#include "domain/resources.h"
#include "payments/v1/event_service.pb.h"
#include "postgres/session.h"

namespace oncepay {

// For a Lookout whose subjects are cursors: it reports those that are no longer at their feed's
// end.
std::string_view FeedAdvancedSql();

// Up to `count` events after a cursor. The page ends early once it holds `bytes`.
absl::StatusOr<pb::ListEventsResponse> ReadEvents(Session& session, const std::string& user,
                                                  int64_t after_sequence, int count, size_t bytes);

}  // namespace oncepay
