#pragma once

#include <functional>

#include "http/web_handler.h"
#include "postgres/readers.h"
#include "processor/stripe/access.h"

namespace oncepay {

// Takes Stripe's webhooks, and answers once their hints are stored. It then tells `on_commit`.
WebHandler StripeWebhookPage(const StripeAccess& access, Readers& readers,
                             const std::function<void()>& on_commit);

}  // namespace oncepay
