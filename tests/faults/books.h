#pragma once

#include <map>
#include <string>

#include "support/adyen_fake.h"
#include "support/api.h"
#include "support/stripe_fake.h"

namespace oncepay::test {

// What the API shows, by our ids.
struct OurBook {
  std::map<std::string, pb::Payment> payments;
  std::map<std::string, pb::Refund> refunds;
  std::map<std::string, pb::Dispute> disputes;
};

// Where the payments that have fallbacks are sent: the accounts "second" and "nl".
struct FailoverAccounts {
  StripeFake stripe;
  AdyenFake adyen;
};

// A line for each thing that differs. The first leaves out the payments that authorize first, and
// the second has only those.
Strings Differences(const OurBook& ours, const StripeBook& theirs);
Strings Differences(const OurBook& ours, FailoverAccounts& theirs);

// The payments that have been captured more than once in both books together, even if refunded
// since.
Strings CapturedTwice(FailoverAccounts& accounts);

Strings UnsavedMethods(const OurBook& ours);

}  // namespace oncepay::test
