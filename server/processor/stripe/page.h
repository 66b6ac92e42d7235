#pragma once

#include <functional>

#include "http/page.h"
#include "postgres/readers.h"

namespace oncepay {

// Takes Stripe's webhooks, and answers once their hints are stored. It then tells `on_commit`.
Page StripeWebhookPage(std::vector<std::string> secrets, Readers& readers,
                       const std::function<void()>& on_commit);

}  // namespace oncepay
