#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "payments/v1/event_service.pb.h"
#include "webhooks/endpoint.h"

namespace oncepay {

// What came of one try to deliver.
struct DeliveryResult {
  // 0 if there was no answer.
  int status = 0;
  // Fit to show the endpoint's owner. Empty after a 2xx.
  std::string error;
  absl::Duration retry_after;
};

// The events just past an endpoint's cursor, and which of them to send when. It does no I/O.
//
// An event waits for the earlier ones of its payment. The number in flight grows with each success
// and halves with each failure. A receiver that seems to be down is sent only the oldest event, and
// with it the newest, in case it refuses only the first.
class Window {
 public:
  static constexpr size_t kEvents = 256;
  static constexpr size_t kBytes = 64 << 10;
  static constexpr int kMostInFlight = 32;
  static constexpr absl::Duration kGiveUpAfter = absl::Hours(72);

  explicit Window(const Endpoint& endpoint);

  // How much to read after `last_added`. No events if it is half full.
  struct Room {
    int events = 0;
    size_t bytes = 0;
  };
  Room room() const;
  int64_t last_added() const { return delivered_ + std::ssize(entries_); }
  // Takes the event after `last_added`.
  void Add(const pb::Event& event, bool is_wanted);

  // An event of at most `most_bytes` to send now, which stays valid until its Report; or null.
  const pb::Event* Take(absl::Time now, size_t most_bytes = SIZE_MAX);
  void Report(int64_t sequence, const DeliveryResult& result, absl::Time now);
  void GiveUp(std::string cause);

  int64_t delivered() const { return delivered_; }
  int in_flight() const { return in_flight_; }
  size_t bytes() const { return bytes_; }
  // Of the event after `delivered`.
  Failures failures() const { return entries_.empty() ? inherited_ : entries_.front().failures; }
  const std::string& last_error() const { return last_error_; }
  // From the receiver's Retry-After.
  absl::Time quiet_until() const { return quiet_until_; }
  bool has_given_up() const { return has_given_up_; }
  // Set if it had better be forgotten, and begun anew at that time: there is nothing to send before
  // then, and nothing past the cursor that would be sent again.
  std::optional<absl::Time> RestUntil(absl::Time now) const;

 private:
  enum class State : uint8_t { kWaiting, kInFlight, kDone };
  struct Entry {
    // Serialized, since the message can take twenty times as much. Empty if it is not wanted.
    std::string event;
    std::string payment_id;
    std::shared_ptr<pb::Event> in_flight;
    State state = State::kWaiting;
    // The sequence of the last event before it that has its payment.
    int64_t follows = 0;
    Failures failures;
    absl::Time retry_at = absl::InfinitePast();
  };

  // The index of an entry that may be sent now.
  std::optional<size_t> FindReady(absl::Time now, size_t most_bytes = SIZE_MAX) const;
  void Advance();

  int64_t delivered_;
  Failures inherited_;
  std::string last_error_;
  std::deque<Entry> entries_;
  size_t bytes_ = 0;
  int in_flight_ = 0;
  int width_ = 4;
  int failures_in_a_row_ = 0;
  bool seems_down_;
  bool may_probe_ = false;
  absl::Time quiet_until_ = absl::InfinitePast();
  bool has_given_up_ = false;
};

}  // namespace oncepay
