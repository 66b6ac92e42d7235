#pragma once

// Hosted pages, which are Checkout Sessions.

#include "adapters/stripe/intent.h"

namespace oncepay {

// `amount` is in Stripe's unit.
StripeRequest NewStripePage(const pb::Payment& payment, const std::string& attempt_id,
                            const std::string& amount);
Report ReportOfNewPage(const Context& context, const StripeSession& session);

// What has become of the page of `intent`'s payment. For a cancel, or once the payer's time is
// over, it closes the page first. A session's own intent can be canceled only while it is a hold,
// so no failure is reported before both are beyond being paid.
Task<Report> SettleStripePage(IntentAtStripe intent);

}  // namespace oncepay
