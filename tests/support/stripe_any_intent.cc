#include "support/stripe_any_intent.h"

#include "support/stripe_actions.h"

namespace oncepay::test::stripe {

using Json = nlohmann::json;

StripeBook::Method& MethodOf(StripeBook& book, const Json& intent) {
  return book.methods.at(intent["payment_method"]);
}

const StripeBank& BankOf(StripeBook& book, const Json& intent) {
  return *FindStripeBank(MethodOf(book, intent).like);
}

void CheckStatus(const Json& intent, std::string_view statuses) {
  if (IsAmong(intent["status"].get<std::string>(), statuses)) return;
  const std::string kind = intent["object"];
  StripeReply reply = StripeError(400, "invalid_request_error", kind + "_unexpected_state");
  reply.body["error"][kind] = intent;
  throw StripeRefusal(reply);
}

StripeReply CardError(std::string_view code, std::string_view decline_code,
                      std::string_view message) {
  StripeReply reply = StripeError(402, "card_error", code);
  if (!decline_code.empty()) reply.body["error"]["decline_code"] = decline_code;
  reply.body["error"]["message"] = message;
  return reply;
}

Json NextAction(const Json& intent, const StripeBank& bank, const StripeForm& form) {
  if (bank.authentication == StripeBank::Authentication::kBySdk || !form.contains("return_url") ||
      TextIn(form, "use_stripe_sdk") == "true")
    return {{"type", "use_stripe_sdk"}};
  return {{"type", "redirect_to_url"},
          {"redirect_to_url",
           {{"return_url", form.at("return_url")},
            {"url", "https://bank.invalid/3ds?secret=of_" + intent["id"].get<std::string>()}}}};
}

void Configure(StripeBook& book, Json& intent, const StripeForm& form) {
  for (const char* name : {"capture_method", "receipt_email", "setup_future_usage"}) {
    if (form.contains(name)) intent[name] = form.at(name);
  }
  const Json& customer = intent["customer"];
  if (!customer.is_null() &&
      (!book.customers.contains(customer) || book.customers[customer].contains("deleted")))
    RefuseRequest("resource_missing", "customer", "There is no such customer.");
  ChooseMethodTypes(intent, form);
  if (form.contains("payment_method")) intent["payment_method"] = form.at("payment_method");
  if (intent["payment_method"].is_null()) return;
  SetMethod(book, intent, intent["payment_method"].get<std::string>());
  intent["status"] = "requires_confirmation";
}

Json NewIntent(const StripeBook& book, const std::string& id, std::string_view object,
               const StripeForm& form) {
  return {{"id", id},
          {"object", object},
          {"livemode", book.livemode},
          {"created", UnixNow()},
          {"status", "requires_payment_method"},
          {"client_secret", id + "_secret_loopback"},
          {"customer", FieldIn(form, "customer")},
          {"description", FieldIn(form, "description")},
          {"metadata", MetadataIn(form)},
          {"payment_method", nullptr},
          {"next_action", nullptr},
          {"cancellation_reason", nullptr}};
}

StripeForm WithToken(StripeBook& book, StripeForm form) {
  constexpr const char* kName = "confirmation_token";
  if (!form.contains(kName)) return form;
  if (!book.confirmation_tokens.contains(form[kName]))
    RefuseRequest("resource_missing", kName, "There is no such token.");
  const StripeBook::ConfirmationToken& token = book.confirmation_tokens[form[kName]];
  // The docs name no code for these two.
  if (!token.intent.empty()) RefuseRequest("", kName, "It has confirmed an intent already.");
  if (token.expires_at <= UnixNow()) RefuseRequest("", kName, "It has expired.");
  if (!form.contains("payment_method")) form["payment_method"] = NewMethod(book, token.like);
  if (!token.return_url.empty()) form.emplace("return_url", token.return_url);
  form.emplace("use_stripe_sdk", "true");
  return form;
}

void SpendToken(StripeBook& book, const Json& intent, const StripeForm& form) {
  if (form.contains("confirmation_token"))
    book.confirmation_tokens.at(form.at("confirmation_token")).intent = intent["id"];
}

}  // namespace oncepay::test::stripe
