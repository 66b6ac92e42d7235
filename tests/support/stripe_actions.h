// What StripeBook::Apply is made of. Each answers an object, or throws a StripeRefusal.
#pragma once

#include "support/stripe_book.h"

namespace oncepay::test::stripe {

// In stripe_intents.cc.
nlohmann::json CreateIntent(StripeBook& book, const StripeForm& form);
nlohmann::json Confirm(StripeBook& book, nlohmann::json& intent, const StripeForm& form);
nlohmann::json Capture(StripeBook& book, nlohmann::json& intent, const StripeForm& form);
nlohmann::json Cancel(StripeBook& book, nlohmann::json& intent, const StripeForm& form);
nlohmann::json CreateSetupIntent(StripeBook& book, const StripeForm& form);

// In stripe_book.cc. It checks nothing.
nlohmann::json& AddRefund(StripeBook& book, const std::string& intent, int64_t amount,
                          const std::string& category, int64_t fee, const StripeForm& form);

// In stripe_reads.cc. Find answers null where there is no such object.
nlohmann::json Find(const StripeBook& book, const std::string& id);
nlohmann::json List(const StripeBook& book, std::string_view action, const StripeForm& form);
void Expand(const StripeBook& book, nlohmann::json& object, std::string_view path);
// The intent that the form names, by itself or by its charge.
std::string IntentIn(const StripeBook& book, const StripeForm& form);

}  // namespace oncepay::test::stripe
