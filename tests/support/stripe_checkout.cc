// Checkout Sessions, and how they follow their intents.
#include "absl/strings/str_cat.h"
#include "support/stripe_actions.h"
#include "support/stripe_any_intent.h"
#include "support/stripe_endpoints.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

constexpr int64_t kShortestLife = 1800;
constexpr int64_t kLongestLife = 86'400;

bool IsSetup(const Json& session) { return session["mode"] == "setup"; }

Json NewSession(const StripeBook& book, const StripeForm& form) {
  const int64_t now = UnixNow();
  const int64_t expires_at = NumberIn(form, "expires_at").value_or(now + kLongestLife);
  if (expires_at < now + kShortestLife || expires_at > now + kLongestLife)
    RefuseRequest("", "expires_at", "It must be 30 minutes to 24 hours from now.");
  const std::string id = book.balance.Id("cs", book.sessions.size() + 1);
  Json session = {{"id", id},
                  {"object", "checkout.session"},
                  {"livemode", book.livemode},
                  {"created", now},
                  {"expires_at", expires_at},
                  {"status", "open"},
                  {"payment_status", form.at("mode") == "setup" ? "no_payment_required" : "unpaid"},
                  {"ui_mode", "hosted_page"},
                  {"url", book.page_url + id},
                  {"metadata", MetadataIn(form)},
                  {"amount_subtotal", nullptr},
                  {"amount_total", nullptr},
                  {"payment_intent", nullptr},
                  {"setup_intent", nullptr}};
  for (const char* name :
       {"cancel_url", "client_reference_id", "currency", "customer", "customer_creation",
        "customer_email", "locale", "mode", "submit_type", "success_url"})
    session[name] = FieldIn(form, name);
  return session;
}

// What the dashboard enables, less what the request and the terms of the intent rule out.
Json MethodTypesOf(StripeBook& book, const Json& session, const StripeForm& form) {
  Json draft = stripe::NewIntent(book, "", "", form);
  draft["capture_method"] = TextIn(form, "payment_intent_data[capture_method]");
  if (!IsSetup(session))
    draft.update({{"amount", session["amount_total"]}, {"currency", session["currency"]}});
  stripe::Configure(book, draft, form);
  return draft["payment_method_types"];
}

// The session's own metadata is no part of it.
StripeForm IntentFormOf(const Json& session, const StripeForm& form) {
  StripeForm intent = FormIn(form, IsSetup(session) ? "setup_intent_data" : "payment_intent_data");
  if (form.contains("customer")) intent["customer"] = form.at("customer");
  for (const Json& type : session["payment_method_types"])
    intent[absl::StrCat("allowed_payment_method_types[", intent.size(), "]")] = type;
  if (IsSetup(session)) return intent;
  intent["amount"] = session["amount_total"].dump();
  intent["currency"] = session["currency"];
  return intent;
}

Json& MakeIntent(StripeBook& book, Json& session, const StripeForm& form) {
  const bool is_setup = IsSetup(session);
  const Json made =
      is_setup ? stripe::CreateSetupIntent(book, form) : stripe::CreateIntent(book, form);
  const std::string id = made["id"];
  session[is_setup ? "setup_intent" : "payment_intent"] = id;
  book.session_by_intent[id] = session["id"];
  if (is_setup) return book.setup_intents[id];
  book.Emit("payment_intent.created", made);
  return book.intents[id];
}

void CancelIntent(StripeBook& book, Json& intent) {
  if (intent["object"] == "setup_intent")
    stripe::CancelSetup(book, intent, {});
  else
    stripe::Cancel(book, intent, {{"cancellation_reason", "automatic"}});
}

void Close(StripeBook& book, Json& session, std::string_view status, std::string_view event) {
  session.update({{"status", status}, {"url", nullptr}});
  book.Emit(absl::StrCat("checkout.session.", event), session);
}

void ConfirmAsPayer(StripeBook& book, Json& session, const std::string& like) {
  Json* intent = stripe::IntentOfSession(book, session);
  if (intent == nullptr) intent = &MakeIntent(book, session, book.intent_forms.at(session["id"]));
  if (session["customer"].is_null() && session["customer_creation"] == "always") {
    StripeForm payer;
    if (!session["customer_email"].is_null()) payer["email"] = session["customer_email"];
    (*intent)["customer"] = session["customer"] = stripe::CreateCustomer(book, payer)["id"];
  }
  const std::string method = stripe::NewMethod(book, like);
  const StripeForm form = {{"payment_method", method},
                           {"return_url", session["url"].get<std::string>()},
                           {"use_stripe_sdk", "true"}};
  if (IsSetup(session)) {
    stripe::ConfirmSetup(book, *intent, form);
    return;
  }
  if (!(*intent)["setup_future_usage"].is_null()) book.methods[method].allow_redisplay = "limited";
  stripe::Confirm(book, *intent, form);
}

}  // namespace

Json stripe::CreateSession(StripeBook& book, const StripeForm& form) {
  Json session = NewSession(book, form);
  if (!IsSetup(session)) {
    const StripeTotal total = TotalOfStripeItems(form);
    session.update({{"amount_subtotal", total.amount},
                    {"amount_total", total.amount},
                    {"currency", total.currency}});
  }
  session["payment_method_types"] = MethodTypesOf(book, session, form);
  const std::string id = session["id"];
  if (IsSetup(session))
    MakeIntent(book, session, IntentFormOf(session, form));
  else
    book.intent_forms[id] = IntentFormOf(session, form);
  return book.sessions[id] = std::move(session);
}

Json& stripe::SessionOf(StripeBook& book, const std::string& id) {
  if (!book.sessions.contains(id)) RefuseMissing();
  Json& session = book.sessions[id];
  if (session["expires_at"].get<int64_t>() <= UnixNow()) book.ExpireSession(id);
  return session;
}

Json stripe::Expire(StripeBook& book, const std::string& id) {
  const Json& session = SessionOf(book, id);
  // The docs name no code for this.
  if (!book.ExpireSession(id)) RefuseRequest("", "", "Only an open session can be expired.");
  return session;
}

Json* stripe::IntentOfSession(StripeBook& book, const Json& session) {
  if (IsSetup(session)) return &book.setup_intents.at(session["setup_intent"]);
  return session["payment_intent"].is_null() ? nullptr
                                             : &book.intents.at(session["payment_intent"]);
}

void stripe::FollowIntent(StripeBook& book, Json& intent) {
  if (!book.session_by_intent.contains(intent["id"])) return;
  Json& session = book.sessions.at(book.session_by_intent[intent["id"]]);
  const std::string status = intent["status"];
  const bool has_failed = status == "requires_payment_method";
  if (session["status"] == "expired") {
    // A challenge that was spared has failed, and there is no page to try again on.
    if (has_failed) CancelIntent(book, intent);
    return;
  }
  if (status == "succeeded" && !IsSetup(session)) session["payment_status"] = "paid";
  if (session["status"] == "open") {
    if (IsAmong(status, "succeeded processing requires_capture"))
      Close(book, session, "complete", "completed");
  } else if (has_failed) {
    book.Emit("checkout.session.async_payment_failed", session);
  } else if (status == "succeeded" && intent["capture_method"] != "manual") {
    book.Emit("checkout.session.async_payment_succeeded", session);
  }
}

bool StripeBook::PayOnPage(const std::string& session, const std::string& like) {
  const StripeBank* bank = FindStripeBank(like);
  if (bank == nullptr) throw std::invalid_argument(like + " is no test method");
  Json& object = stripe::SessionOf(*this, session);
  const Json& types = object["payment_method_types"];
  if (object["status"] != "open" ||
      std::find(types.begin(), types.end(), Json(bank->type)) == types.end())
    return false;
  try {
    ConfirmAsPayer(*this, object, like);
    return true;
  } catch (const StripeRefusal& refusal) {
    // Anything but a decline, such as a deleted customer, means that nothing was attempted.
    return refusal.status == 402;
  }
}

bool StripeBook::ExpireSession(const std::string& session) {
  Json& object = sessions.at(session);
  if (object["status"] != "open") return false;
  Json* intent = stripe::IntentOfSession(*this, object);
  if (intent != nullptr && !(expiry_spares_challenge && (*intent)["status"] == "requires_action"))
    CancelIntent(*this, *intent);
  Close(*this, object, "expired", "expired");
  return true;
}

}  // namespace oncepay::test
