#pragma once

#include "adapters/adapter.h"

namespace oncepay {

// As Adapter::ParseWebhook. It reads only the fields that the signature covers. A token
// webhook is signed as a whole, in a header.
absl::StatusOr<std::vector<Notification>> ParseAdyenWebhook(const ProcessorCredentials& credentials,
                                                            std::string_view body,
                                                            std::string_view body_signature = "");

}  // namespace oncepay
