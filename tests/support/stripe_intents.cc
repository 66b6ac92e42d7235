// PaymentIntents and their charges.
#include "absl/strings/str_cat.h"
#include "support/stripe_actions.h"
#include "support/stripe_any_intent.h"
#include "support/stripe_endpoints.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;
using Authentication = StripeBank::Authentication;
using stripe::BankOf;
using stripe::CardError;
using stripe::CheckStatus;
using stripe::MethodOf;

// Any update clears the last error and the next action.
void Move(StripeBook& book, Json& intent, std::string_view status, std::string_view event,
          const Json& more = Json::object()) {
  intent.update({{"status", status},
                 {"amount_capturable", status == "requires_capture" ? intent["amount"] : Json(0)},
                 {"last_payment_error", nullptr},
                 {"next_action", nullptr}});
  intent.update(more);
  book.Emit(absl::StrCat("payment_intent.", event), intent);
  stripe::FollowIntent(book, intent);
}

int64_t FeeOf(int64_t amount) { return 30 + (amount / 100 * 3); }

void BookCharge(StripeBook& book, Json& charge, int64_t amount) {
  charge["balance_transaction"] = book.balance.Book("charge", charge, amount, FeeOf(amount));
}

Json NewCharge(StripeBook& book, Json& intent, std::string_view status, bool captures) {
  std::string id = "ch_" + intent["id"].get<std::string>().substr(3);
  if (status != "succeeded") absl::StrAppend(&id, "try", book.intent_by_charge.size());
  book.intent_by_charge[id] = intent["id"];
  intent["latest_charge"] = id;
  const Json details = intent["payment_method"].is_null()
                           ? Json{{"type", "card"}, {"card", Json::object()}}
                           : stripe::DetailsOf(MethodOf(book, intent));
  return {{"id", id},
          {"object", "charge"},
          {"livemode", book.livemode},
          {"created", UnixNow()},
          {"status", status},
          {"paid", status == "succeeded"},
          {"payment_intent", intent["id"]},
          {"payment_method", intent["payment_method"]},
          {"payment_method_details", details},
          {"customer", intent["customer"]},
          {"metadata", intent["metadata"]},
          {"amount", intent["amount"]},
          {"currency", intent["currency"]},
          {"captured", captures},
          {"amount_captured", captures ? intent["amount"] : Json(0)},
          {"amount_refunded", 0},
          {"refunded", false},
          {"disputed", false},
          {"balance_transaction", nullptr}};
}

void MakeCharge(StripeBook& book, Json& intent, bool captures) {
  Json& charge = book.charges[intent["id"]] = NewCharge(book, intent, "succeeded", captures);
  if (captures)
    BookCharge(book, charge, charge["amount"]);
  else if (charge["payment_method_details"].contains("card"))
    charge["payment_method_details"]["card"]["capture_before"] = UnixNow() + book.hold_seconds;
  book.Emit("charge.succeeded", charge);
}

void SaveIfAsked(StripeBook& book, const Json& intent) {
  if (!intent["setup_future_usage"].is_null()) stripe::AttachMethodOf(book, intent);
}

void Approve(StripeBook& book, Json& intent) {
  SaveIfAsked(book, intent);
  StripeBook::Method& method = MethodOf(book, intent);
  method.is_spent = method.customer.empty();
  const bool manual = intent["capture_method"] == "manual";
  MakeCharge(book, intent, !manual);
  if (manual) return Move(book, intent, "requires_capture", "amount_capturable_updated");
  Move(book, intent, "succeeded", "succeeded", {{"amount_received", intent["amount"]}});
}

// The intent loses its method, so that a second confirm needs another.
StripeReply Fail(StripeBook& book, Json& intent, StripeReply error) {
  Move(book, intent, "requires_payment_method", "payment_failed",
       {{"last_payment_error", error.body["error"]}, {"payment_method", nullptr}});
  error.body["error"]["payment_intent"] = intent;
  return error;
}

// A decline leaves a failed charge as the intent's latest.
StripeReply Decline(StripeBook& book, Json& intent, std::string_view code,
                    std::string_view decline_code, std::string_view message) {
  Json charge = NewCharge(book, intent, "failed", /*captures=*/false);
  charge["failure_code"] = code;
  book.unpaid_charges[charge["id"]] = charge;
  StripeReply error = CardError(code, decline_code, message);
  error.body["error"]["charge"] = charge["id"];
  return Fail(book, intent, std::move(error));
}

// What follows any authentication. Returns the error of a decline.
std::optional<StripeReply> AskBank(StripeBook& book, Json& intent, bool off_session) {
  const StripeBank& bank = BankOf(book, intent);
  if (!bank.code.empty() && (off_session || bank.declines != StripeBank::Scope::kOffSession))
    return Decline(book, intent, bank.code, bank.decline_code, "Your card was declined.");
  if (bank.type != "us_bank_account") {
    Approve(book, intent);
    return std::nullopt;
  }
  SaveIfAsked(book, intent);
  // A debit has its line while it is still pending.
  Json charge = NewCharge(book, intent, "pending", /*captures=*/true);
  BookCharge(book, charge, charge["amount"]);
  book.balance.lines.back().type = "payment";
  book.unpaid_charges[charge["id"]] = charge;
  Move(book, intent, "processing", "processing");
  return std::nullopt;
}

bool IsOffSession(const StripeForm& form) {
  return form.contains("off_session") && form.at("off_session") != "false";
}

void CheckConfirmation(StripeBook& book, const Json& intent, const StripeForm& form) {
  CheckStatus(intent, "requires_confirmation");
  // The docs make no exception for off_session or allow_redirects=never. They are silent on
  // allowed_payment_method_types, but without that the parameter could never be used.
  const Json& automatic = intent["automatic_payment_methods"];
  if (TextIn(form, "error_on_requires_action") == "true" && !automatic.is_null() &&
      automatic["enabled"] == true)
    RefuseRequest("", "error_on_requires_action", "It excludes automatic payment methods.");
  if (IsOffSession(form)) {
    // The docs are silent on this one, which Stripe's users report.
    if (!intent["setup_future_usage"].is_null())
      RefuseRequest("", "off_session", "It excludes setup_future_usage.");
    return;
  }
  CheckReturnUrl(intent, form);
  constexpr const char* kRisk = "payment_method_options[paypal][risk_correlation_id]";
  if (BankOf(book, intent).type == "paypal" && !MethodOf(book, intent).customer.empty() &&
      !form.contains(kRisk))
    RefuseRequest("paypal_risk_correlation_id_missing", kRisk, "It is required on session.");
}

Json Attempt(StripeBook& book, Json& intent, const StripeForm& form) {
  stripe::SpendToken(book, intent, form);
  const StripeBank& bank = BankOf(book, intent);
  const bool off_session = IsOffSession(form);
  const bool is_excused = bank.authentication == Authentication::kOnSession ||
                          (bank.authentication == Authentication::kUnlessSaved &&
                           !MethodOf(book, intent).customer.empty());
  if (bank.authentication == Authentication::kNever || (off_session && is_excused)) {
    if (const auto decline = AskBank(book, intent, off_session)) throw StripeRefusal(*decline);
  } else if (off_session || TextIn(form, "error_on_requires_action") == "true") {
    throw StripeRefusal(
        Decline(book, intent, "authentication_required",
                off_session ? "authentication_required" : "authentication_not_handled",
                "This payment needs authentication."));
  } else {
    Move(book, intent, "requires_action", "requires_action",
         {{"next_action", stripe::NextAction(intent, bank, form)}});
  }
  return intent;
}

void Take(StripeBook& book, Json& intent, int64_t amount, int64_t booked) {
  Json& charge = book.charges[intent["id"]];
  charge.update({{"captured", true}, {"amount_captured", amount}});
  BookCharge(book, charge, booked);
  Move(book, intent, "succeeded", "succeeded", {{"amount_received", amount}});
}

}  // namespace

Json stripe::CreateIntent(StripeBook& book, const StripeForm& request) {
  const StripeForm form = WithToken(book, request);
  const std::string id = book.balance.Id("pi", book.intents.size() + 1);
  Json intent = NewIntent(book, id, "payment_intent", form);
  intent.update({{"amount", NumberIn(form, "amount").value()},
                 {"amount_capturable", 0},
                 {"amount_received", 0},
                 {"currency", TextIn(form, "currency")},
                 {"capture_method", "automatic_async"},
                 {"setup_future_usage", nullptr},
                 {"last_payment_error", nullptr},
                 {"latest_charge", nullptr}});
  Configure(book, intent, form);
  if (TextIn(form, "confirm") != "true") return book.intents[id] = intent;
  CheckConfirmation(book, intent, form);
  return Attempt(book, book.intents[id] = intent, form);
}

Json stripe::Confirm(StripeBook& book, Json& intent, const StripeForm& request) {
  CheckStatus(intent, kUnfinished);
  const StripeForm form = WithToken(book, request);
  Json changed = intent;
  Configure(book, changed, form);
  CheckConfirmation(book, changed, form);
  return Attempt(book, intent = std::move(changed), form);
}

Json stripe::Capture(StripeBook& book, Json& intent, const StripeForm& form) {
  CheckStatus(intent, "requires_capture");
  const int64_t held = intent["amount"];
  const int64_t amount = NumberIn(form, "amount_to_capture").value_or(held);
  if (amount > held) RefuseRequest("amount_too_large", "amount_to_capture", "It exceeds the hold.");
  // The docs give a minimum for every charge, and do not say whether a capture is one.
  CheckStripeAmount("amount_to_capture", amount, intent["currency"]);
  intent["metadata"].update(MetadataIn(form));
  Take(book, intent, amount, amount);
  return intent;
}

Json stripe::Cancel(StripeBook& book, Json& intent, const StripeForm& form) {
  // One that is processing can be canceled only in rare cases.
  CheckStatus(intent,
              "requires_payment_method requires_confirmation requires_action requires_capture");
  Move(book, intent, "canceled", "canceled",
       {{"cancellation_reason", FieldIn(form, "cancellation_reason")}, {"canceled_at", UnixNow()}});
  return intent;
}

bool StripeBook::Authenticate(const std::string& intent, bool succeeds) {
  if (setup_intents.contains(intent))
    return stripe::AuthenticateSetup(*this, setup_intents[intent], succeeds);
  Json& object = intents.at(intent);
  if (object["status"] != "requires_action") return false;
  if (succeeds)
    AskBank(*this, object, /*off_session=*/false);
  else
    Fail(*this, object, CardError(authentication_failure_code, "", "Authentication failed."));
  return true;
}

bool StripeBook::PayAgain(const std::string& intent) {
  Json& object = intents.at(intent);
  if (object["status"] != "requires_payment_method" || session_by_intent.contains(intent))
    return false;
  object["payment_method"] = stripe::NewMethod(*this, "pm_card_visa");
  Approve(*this, object);
  return true;
}

bool StripeBook::EndDebit(const std::string& intent, bool succeeds) {
  Json& object = intents.at(intent);
  if (object["status"] != "processing") return false;
  Json& charge = unpaid_charges.at(object["latest_charge"]);
  charge.update({{"status", succeeds ? "succeeded" : "failed"}, {"paid", succeeds}});
  if (succeeds) {
    Emit("charge.succeeded", charges[intent] = charge);
    unpaid_charges.erase(object["latest_charge"].get<std::string>());
    Move(*this, object, "succeeded", "succeeded", {{"amount_received", object["amount"]}});
    return true;
  }
  const int64_t amount = charge["amount"];
  charge["failure_balance_transaction"] =
      balance.Book("charge_failure", charge, -amount, -FeeOf(amount));
  Fail(*this, object, CardError("insufficient_funds", "", "The account lacks the funds."));
  return true;
}

bool StripeBook::LapseHold(const std::string& intent) {
  // The reason was `automatic` before the API version 2025-03-31.
  return intents.at(intent)["status"] == "requires_capture" &&
         Apply("cancel", intent, {{"cancellation_reason", "expired"}}).status == 200;
}

void StripeBook::ChargeAfterAll(const std::string& intent) {
  MakeCharge(*this, intents.at(intent), /*captures=*/true);
}

std::string StripeBook::CaptureAsOlderClient(const std::string& intent, int64_t amount) {
  CheckStatus(intents.at(intent), "requires_capture");
  const int64_t held = intents[intent]["amount"];
  Take(*this, intents[intent], amount, held);
  return stripe::AddRefund(*this, intent, held - amount, "partial_capture_reversal",
                           FeeOf(amount) - FeeOf(held), {})["id"];
}

}  // namespace oncepay::test
