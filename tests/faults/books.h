#pragma once

#include <map>
#include <string>

#include "support/api.h"
#include "support/stripe_book.h"

namespace oncepay::test {

// What the API shows, by our ids.
struct OurBook {
  std::map<std::string, pb::Payment> payments;
  std::map<std::string, pb::Refund> refunds;
  std::map<std::string, pb::Dispute> disputes;
};

// A line for each thing that differs.
Strings Differences(const OurBook& ours, const StripeBook& theirs);

}  // namespace oncepay::test
