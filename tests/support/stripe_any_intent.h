// What PaymentIntents and SetupIntents have in common.
#pragma once

#include "support/stripe_book.h"
#include "support/stripe_methods.h"

namespace oncepay::test::stripe {

// The statuses in which an intent can be confirmed.
inline constexpr std::string_view kUnfinished =
    "requires_payment_method requires_confirmation requires_action";

nlohmann::json NewIntent(const StripeBook& book, const std::string& id, std::string_view object,
                         const StripeForm& form);
// Takes what a request says of the method into the intent.
void Configure(StripeBook& book, nlohmann::json& intent, const StripeForm& form);
void CheckStatus(const nlohmann::json& intent, std::string_view statuses);

StripeBook::Method& MethodOf(StripeBook& book, const nlohmann::json& intent);
const StripeBank& BankOf(StripeBook& book, const nlohmann::json& intent);
StripeReply CardError(std::string_view code, std::string_view decline_code,
                      std::string_view message);
nlohmann::json NextAction(const nlohmann::json& intent, const StripeBank& bank,
                          const StripeForm& form);

// Adds what the form's confirmation token holds. The form's own values win.
StripeForm WithToken(StripeBook& book, StripeForm form);
// An attempt uses its token up, even if it is declined.
void SpendToken(StripeBook& book, const nlohmann::json& intent, const StripeForm& form);

}  // namespace oncepay::test::stripe
