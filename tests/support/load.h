// A load generator: one thread, one channel, stock generated stubs.
#pragma once

#include <string>
#include <vector>

#include "support/api.h"

namespace oncepay::test {

struct Load {
  std::string address;
  // A call's number picks its user, and is its key.
  std::vector<Metadata> users;
  int64_t first_number = 0;
  // If set, numbers wrap around after this many, so that calls repeat.
  int64_t cycle = 0;
  pb::CreatePaymentRequest request =
      Given<pb::CreatePaymentRequest>("amount: 1999 currency: 'USD' description: 'Order 1234567'")
          .message;
  // Above 0, the items in a BatchCreatePayments.
  int batch = 0;
  // A whole checkout instead: a hold with a reference and metadata, a wait, a capture and a wait.
  bool checkout = false;

  int in_flight = 256;
  // If set, calls start at this many a second, and their latency counts from when they were due.
  double rate = 0;
  // It ends at whichever comes first. The first quarter of the duration is a warm-up.
  absl::Duration duration = absl::Minutes(10);
  int64_t payments = INT64_MAX;
};

struct LoadResult {
  // In payments, with the warm-up.
  int64_t created = 0;
  int64_t replayed = 0;
  Tally errors;
  // These leave the warm-up out.
  double per_second = 0;
  double p50_ms = 0;
  double p99_ms = 0;
};

LoadResult Generate(const Load& load);
// `Load::address` is ignored: each address gets its part of the calls in flight.
LoadResult Generate(const Load& load, const Strings& addresses);

}  // namespace oncepay::test
