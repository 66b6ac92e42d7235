// Errors as RFC 9457 has them.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "transport/http/exchange.h"

namespace oncepay {

// A CallerError that only HTTP has. `reason` decides its status.
absl::Status HttpError(std::string_view reason, std::string_view message);
inline absl::Status Malformed(std::string_view message) {
  return HttpError("MALFORMED_REQUEST", message);
}

// Both for a CallerError.
int StatusFor(const absl::Status& error);
RestResponse ToProblem(const absl::Status& error);

// Such as "Not Found".
std::string_view PhraseOf(int status);

}  // namespace oncepay
