#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/call.h"

namespace oncepay {

// All that is kept of a caller's idempotency key.
struct Key {
  std::string hash;
  absl::Time first_sent = absl::InfiniteFuture();
};

// Checks a key as the caller wrote it, and scopes it to a method such as
// "/payments.v1.PaymentService/CreatePayment". Stored keys depend on this: it can never change.
absl::StatusOr<std::string> HashKey(std::string_view method, std::string_view key);

// Reads `idempotency-key`, `x-idempotency-key` and `idempotency-first-sent`. Nothing if the call
// has no key, and needs none.
absl::StatusOr<std::optional<Key>> KeyFromHeaders(std::string_view method, const Headers& headers,
                                                  bool required);

// The infinite future if the call does not say.
absl::StatusOr<absl::Time> FirstSentFromHeaders(const Headers& headers);

// Refuses a first-sent time that no working clock could have given.
absl::Status CheckFirstSent(std::string_view field, absl::Time first_sent);

}  // namespace oncepay
