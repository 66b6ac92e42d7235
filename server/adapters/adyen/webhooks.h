#pragma once

#include "adapters/adapter.h"

namespace oncepay {

// As Adapter::ParseWebhook. It reads only the fields that the signature covers.
absl::StatusOr<std::vector<Notification>> ParseAdyenWebhook(const ProcessorCredentials& credentials,
                                                            std::string_view body);

}  // namespace oncepay
