#pragma once

#include "adapters/adapter.h"

namespace oncepay {

// Sends a request in its turn under the rate, unless that comes after `send_by`, and notes the
// account's health. `endpoint` is what the processor limits by itself.
Task<absl::StatusOr<HttpResponse>> SendInTurn(const Context& context, HttpRequest request,
                                              std::string endpoint,
                                              absl::Time send_by = absl::InfiniteFuture());

}  // namespace oncepay
