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

inline std::string PageOf(const std::string& attempt_id) { return "page_of_" + attempt_id; }

// One that is readable answers with outcomes, and can cancel what it has not seen a charge for, as
// Stripe can. The other answers a change only by webhook, and may not name our id there, as Adyen.
struct ModelProcessor {
  // Every way in which it can carry a request out.
  std::vector<Effect> Execute(Money money, const Operation& operation, bool knows_reference) const;
  // Every thing that can happen with no request: the payer acts, or a hold lapses. A page that is
  // readable can also be closed, by the poll at its time-out.
  std::vector<Effect> Unasked(Money money) const;

  bool is_readable;
  bool hides_our_ids;
  std::string attempt_id;
  std::string reference;
  bool makes_page = false;
  // Its page takes the money, rather than hold it.
  bool page_captures = false;
};

}  // namespace oncepay::test
