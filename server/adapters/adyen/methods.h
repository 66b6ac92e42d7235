#pragma once

// The cards that Adyen stores for a shopper.

#include "adapters/adyen/client.h"

namespace oncepay {

// These are as in Adapter.
Task<absl::StatusOr<std::optional<pb::MethodSummary>>> ReadAdyenMethod(const Context& context,
                                                                       const SeenMethod& method);
Task<absl::Status> RemoveAdyenMethod(const Context& context, const SeenMethod& method);

// All that we know of a card of which Adyen has signed nothing.
pb::MethodSummary SomeCard();

}  // namespace oncepay
