#pragma once

// The pages of Oncepay's that a payer's browser passes. Each path goes on with an attempt's id and
// a token.

#include "base/crypto.h"
#include "domain/resources.h"
#include "http/url.h"

namespace oncepay {

inline constexpr std::string_view kSandboxAuthenticationPath = "/sandbox/authenticate/";
inline constexpr std::string_view kSandboxPagePath = "/sandbox/pay/";
// Posts a form to the payer's bank. The URL's fragment holds that form, after the bank's address.
inline constexpr std::string_view kPostPath = "/processors/post/";
// Where they come back from there.
inline constexpr std::string_view kReturnPath = "/processors/return/";

// How each token ends. It shows that a visitor had the page's URL, once that is no longer stored:
// nobody can make it who does not know the `return_url` already.
inline std::string PayerSealOf(const pb::Payment& payment) {
  return DerivedId("",
                   payment.id() + ToRfc3339(ToTime(payment.create_time())) + payment.return_url());
}

// Where a payer ends up, at the shop.
inline std::string ShopUrlOf(const pb::Payment& payment) {
  return AddToQuery(payment.return_url(), {{"payment_id", payment.id()}});
}

}  // namespace oncepay
