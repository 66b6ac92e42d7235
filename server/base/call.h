// What the layers below the API know of a call.

#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace oncepay {

// Who causes a change.
struct Actor {
  std::string id;
  // An API key's label, or a person's address.
  std::string label;
};
// The ids of those that are nobody's credential.
inline constexpr std::string_view kProcessorActor = "processor";
inline constexpr std::string_view kOwnActor = "oncepay";

struct Caller {
  std::string user;
  // After this nobody waits for the answer.
  absl::Time deadline = absl::InfiniteFuture();
  // After this the server stops waiting for the database.
  absl::Time give_up;
  Actor actor;
};

// Called exactly once, on any thread, possibly before the function that took it returns.
// It must not block.
template <typename T>
using Reply = absl::AnyInvocable<void(absl::StatusOr<T>)>;

// Request metadata, with names in lower case. A name may repeat.
using Headers = std::vector<std::pair<std::string_view, std::string_view>>;

}  // namespace oncepay
