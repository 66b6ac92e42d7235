#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/call.h"
#include "google/protobuf/message.h"
#include "idempotency/key.h"

namespace oncepay {

// What a key holds: a row of idempotency_keys.
struct KeyRecord {
  std::string resource_id;
  std::string request;
  std::string answer;
  absl::Time create_time;
  absl::Time expire_time;

  bool voided() const { return resource_id.empty(); }
};

struct Answer {
  KeyRecord record;
  bool replayed = false;
};

// One call that changes something, from validation to its answer.
struct Mutation {
  Caller caller;
  Key key;
  // Normalized, so that equal requests are equal field by field. Null voids the key.
  std::unique_ptr<google::protobuf::Message> request;
  // A field that the caller left to the server's default. It matches whatever the first call got.
  std::string_view defaulted_field;
  // A refusal that holds only if the key is new, since settings may have changed since it was used.
  absl::Status refusal;
  // What the key will hold. The engine fills in `request`.
  KeyRecord proposal;
  Reply<Answer> reply;

  template <typename Request>
  const Request& As() const {
    return google::protobuf::DownCastMessage<Request>(*request);
  }
};

// The answer to `mutation` now that its key turns out to hold `record` from another call.
absl::StatusOr<Answer> Replay(const Mutation& mutation, KeyRecord record);

// For a late retry whose key could have expired.
absl::Status KeyMayHaveExpired();

}  // namespace oncepay
