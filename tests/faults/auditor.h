#pragma once

#include <map>
#include <string>

#include "faults/books.h"
#include "faults/history.h"
#include "support/receiver.h"
#include "support/stripe_fake.h"

namespace oncepay::test {

struct Audit {
  // For each rule that was broken, what broke it.
  std::map<std::string, Strings> violations;
  // How payments, refunds and disputes have ended.
  Tally ends;
  size_t payments = 0;
  size_t refunds = 0;
  size_t events = 0;
  size_t replays = 0;
  size_t deliveries = 0;
};

// Checks what callers and the receiver were told against the public API and the processors' books,
// once the faults have ended. It reads no table, and uses no code of the server.
Audit RunAudit(const History& history, const Api& api, StripeFake& stripe,
               FailoverAccounts& failover, const Receiver& receiver);

}  // namespace oncepay::test
