// What StripeBook::Apply is made of. Each answers an object, or throws a StripeRefusal.
#pragma once

#include "support/stripe_book.h"

namespace oncepay::test::stripe {

// In stripe_intents.cc.
nlohmann::json CreateIntent(StripeBook& book, const StripeForm& request);
nlohmann::json Confirm(StripeBook& book, nlohmann::json& intent, const StripeForm& request);
nlohmann::json Capture(StripeBook& book, nlohmann::json& intent, const StripeForm& form);
nlohmann::json Cancel(StripeBook& book, nlohmann::json& intent, const StripeForm& form);

// In stripe_setups.cc.
nlohmann::json CreateSetupIntent(StripeBook& book, const StripeForm& request);
nlohmann::json ConfirmSetup(StripeBook& book, nlohmann::json& intent, const StripeForm& request);
nlohmann::json CancelSetup(StripeBook& book, nlohmann::json& intent, const StripeForm& form);
bool AuthenticateSetup(StripeBook& book, nlohmann::json& intent, bool succeeds);

// In stripe_checkout.cc.
nlohmann::json CreateSession(StripeBook& book, const StripeForm& form);
// It is expired first, if its time is up.
nlohmann::json& SessionOf(StripeBook& book, const std::string& id);
nlohmann::json Expire(StripeBook& book, const std::string& id);
// Null where the session has no intent yet.
nlohmann::json* IntentOfSession(StripeBook& book, const nlohmann::json& session);
// Brings the session of an intent, if it has one, up to date with it.
void FollowIntent(StripeBook& book, nlohmann::json& intent);

// In stripe_customers.cc.
nlohmann::json CreateCustomer(StripeBook& book, const StripeForm& form);
nlohmann::json DeleteCustomer(StripeBook& book, const std::string& id);
// Returns the id of a new method, attached to nobody.
std::string NewMethod(StripeBook& book, const std::string& like);
// What a method and its charges both show.
nlohmann::json DetailsOf(const StripeBook::Method& method);
nlohmann::json RenderMethod(const StripeBook& book, const std::string& id);
// `ids` is CUSTOMER/METHOD.
nlohmann::json CustomersMethod(const StripeBook& book, const std::string& ids);
// To the intent's customer, if it has one.
void AttachMethodOf(StripeBook& book, const nlohmann::json& intent);
nlohmann::json Detach(StripeBook& book, const std::string& id);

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
