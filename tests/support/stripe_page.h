// The page on which a payer completes a Checkout Session.
#pragma once

#include "support/http_server.h"
#include "support/stripe_book.h"

namespace oncepay::test {

// A POST pays with the test method in `card`, or ends a challenge with `challenge=pass` or `fail`.
// It answers 303 to the success_url, or else the form that comes next. A closed session is a 410.
HttpServer::Response ServeStripePage(StripeBook& book, const std::string& id,
                                     const HttpServer::Request& request);

}  // namespace oncepay::test
