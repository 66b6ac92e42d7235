#pragma once

// What a model processor can do with one attempt.

#include <vector>

#include "domain/observe.h"

namespace oncepay::test {

enum class Money : uint8_t {
  kNone,
  kAwaitsPayer,
  kHeld,
  kDeclined,
  kReleased,
  kCaptured,
  kRefunded
};

struct Effect {
  Money money;
  // To the request that has caused it.
  std::optional<Observation> answer;
  std::optional<Observation> webhook;
  bool is_our_capture = false;
};

// One that is readable answers with outcomes, and can cancel what it has not seen a charge for, as
// Stripe can. The other answers a change only by webhook, and may not name our id there, as Adyen.
struct ModelProcessor {
  // Every way in which it can carry a request out.
  std::vector<Effect> Execute(Money money, const Operation& operation, bool knows_reference) const;
  // Every thing that can happen with no request: the payer acts, or a hold lapses.
  std::vector<Effect> Unasked(Money money) const;

  bool is_readable;
  bool hides_our_ids;
  std::string attempt_id;
  std::string reference;
};

}  // namespace oncepay::test
