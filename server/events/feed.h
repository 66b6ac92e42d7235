#pragma once

#include "domain/resources.h"
#include "events/sequencer.h"
#include "payments/v1/event_service.pb.h"
#include "postgres/readers.h"
#include "postgres/waiters.h"

namespace oncepay {

// Reads users' feeds. Thread-safe, and does not block.
class Feed {
 public:
  // Up to `count` events after a cursor. It ends early once it holds `bytes`.
  struct Range {
    int64_t after_sequence;
    int count;
    size_t bytes;
    // If set, only this payment's history.
    std::string payment_id;
  };

  Feed(Pool& pool, Readers& readers);
  ~Feed() { sequencer_.Stop(); }

  // Takes in every change that has committed by now.
  void List(const Caller& caller, const Range& page, Reply<pb::ListEventsResponse> reply);
  // Leaves out what is not numbered yet, for a watch that will come back for that.
  void ListNumbered(const Caller& caller, const Range& page, Reply<pb::ListEventsResponse> reply);
  // Its subjects are cursors, and a wait is over once the feed ends elsewhere.
  Waiters& waiters() { return waiters_; }

 private:
  Readers& readers_;
  Sequencer sequencer_;
  Waiters waiters_;
};

// The numbered events of a page; none if its cursor lies among those that are still pending.
absl::StatusOr<pb::ListEventsResponse> ReadNumbered(Session& session, const std::string& user,
                                                    const Feed::Range& page);

// `after_sequence`, unless that is ahead of the feed or behind what is kept; or else its end,
// pending events included. No event after it is deleted before the transaction has ended.
absl::StatusOr<int64_t> PlaceInFeed(Session& session, const std::string& user,
                                    std::optional<int64_t> after_sequence);

}  // namespace oncepay
