#pragma once

#include <string>
#include <vector>

#include "payments/rows.h"
#include "processor/processor.h"

namespace oncepay {

struct MovedPayments {
  // They may repeat, and be any processor's.
  std::vector<OwnedId> payments;
  Continuation next;
};

// A part of the payments, of all users, whose money moved in that period by our own book. The first
// cursor is empty.
absl::StatusOr<MovedPayments> FindMovedPayments(Session& session, const Period& period,
                                                const std::string& cursor);

}  // namespace oncepay
