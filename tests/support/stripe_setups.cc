// SetupIntents.
#include "absl/strings/str_cat.h"
#include "support/stripe_actions.h"
#include "support/stripe_any_intent.h"

namespace oncepay::test::stripe {
namespace {

using Json = nlohmann::json;

// Any update clears the last error and the next action.
void Move(StripeBook& book, Json& intent, std::string_view status, std::string_view event,
          const Json& more = Json::object()) {
  intent.update({{"status", status}, {"last_setup_error", nullptr}, {"next_action", nullptr}});
  intent.update(more);
  book.Emit(absl::StrCat("setup_intent.", event), intent);
  FollowIntent(book, intent);
}

StripeReply Fail(StripeBook& book, Json& intent, StripeReply error) {
  Move(book, intent, "requires_payment_method", "setup_failed",
       {{"last_setup_error", error.body["error"]}, {"payment_method", nullptr}});
  error.body["error"]["setup_intent"] = intent;
  return error;
}

// What follows any authentication. Returns the error of a decline.
std::optional<StripeReply> AskBank(StripeBook& book, Json& intent) {
  const StripeBank& bank = BankOf(book, intent);
  if (!bank.code.empty() && bank.declines == StripeBank::Scope::kEverything)
    return Fail(book, intent, CardError(bank.code, bank.decline_code, "Your card was declined."));
  AttachMethodOf(book, intent);
  Move(book, intent, "succeeded", "succeeded");
  return std::nullopt;
}

void CheckConfirmation(const Json& intent, const StripeForm& form) {
  if (intent["payment_method"].is_null())
    RefuseRequest("setup_intent_unexpected_state", "payment_method", "It is needed to confirm.");
  CheckReturnUrl(intent, form);
}

Json Attempt(StripeBook& book, Json& intent, const StripeForm& form) {
  SpendToken(book, intent, form);
  const StripeBank& bank = BankOf(book, intent);
  if (bank.authentication != StripeBank::Authentication::kNever) {
    Move(book, intent, "requires_action", "requires_action",
         {{"next_action", NextAction(intent, bank, form)}});
  } else if (const auto decline = AskBank(book, intent)) {
    throw StripeRefusal(*decline);
  }
  return intent;
}

}  // namespace

Json CreateSetupIntent(StripeBook& book, const StripeForm& request) {
  const StripeForm form = WithToken(book, request);
  const std::string id = book.balance.Id("seti", book.setup_intents.size() + 1);
  Json draft = NewIntent(book, id, "setup_intent", form);
  draft.update({{"usage", form.contains("usage") ? form.at("usage") : "off_session"},
                {"last_setup_error", nullptr}});
  Configure(book, draft, form);
  const bool confirms = TextIn(form, "confirm") == "true";
  if (confirms) CheckConfirmation(draft, form);
  Json& intent = book.setup_intents[id] = std::move(draft);
  book.Emit("setup_intent.created", intent);
  return confirms ? Attempt(book, intent, form) : intent;
}

Json ConfirmSetup(StripeBook& book, Json& intent, const StripeForm& request) {
  CheckStatus(intent, kUnfinished);
  const StripeForm form = WithToken(book, request);
  Json changed = intent;
  Configure(book, changed, form);
  CheckConfirmation(changed, form);
  return Attempt(book, intent = std::move(changed), form);
}

Json CancelSetup(StripeBook& book, Json& intent, const StripeForm& form) {
  CheckStatus(intent, kUnfinished);
  Move(book, intent, "canceled", "canceled",
       {{"cancellation_reason", FieldIn(form, "cancellation_reason")}});
  return intent;
}

bool AuthenticateSetup(StripeBook& book, Json& intent, bool succeeds) {
  if (intent["status"] != "requires_action") return false;
  if (succeeds)
    AskBank(book, intent);
  else
    Fail(book, intent,
         CardError("setup_intent_authentication_failure", "", "Authentication failed."));
  return true;
}

}  // namespace oncepay::test::stripe
