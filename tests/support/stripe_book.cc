#include "support/stripe_book.h"

#include "support/stripe_actions.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

constexpr int64_t kChargebackFee = 1500;

bool HoldsFunds(std::string_view dispute_status) {
  return !dispute_status.starts_with("warning_") && dispute_status != "won" &&
         dispute_status != "prevented";
}

bool IsLike(const StripeBook& book, const Json& charge, std::string_view test_method) {
  return !charge["payment_method"].is_null() &&
         book.methods.at(charge["payment_method"]).like == test_method;
}

// The rest of an older client's partial capture counts as refunded, though it was never taken.
int64_t Refundable(StripeBook& book, const Json& charge) {
  const int64_t left =
      charge["amount_captured"].get<int64_t>() - charge["amount_refunded"].get<int64_t>();
  const std::vector<std::string>& ids = book.ids_by_intent[charge["payment_intent"]];
  if (ids.empty() || !book.refunds.contains(ids[0])) return left;
  const Json& first = book.refunds[ids[0]];
  const Json line = stripe::Find(book, first["balance_transaction"]);
  const bool is_rest = line["reporting_category"] == "partial_capture_reversal";
  return is_rest ? left + first["amount"].get<int64_t>() : left;
}

void CountRefund(StripeBook& book, Json& charge, int64_t amount) {
  charge["amount_refunded"] = charge["amount_refunded"].get<int64_t>() + amount;
  charge["refunded"] = Refundable(book, charge) == 0;
}

Json Refund(StripeBook& book, const StripeForm& form) {
  const std::string intent = stripe::IntentIn(book, form);
  if (book.intents[intent]["status"] != "succeeded" ||
      book.unpaid_charges.contains(TextIn(form, "charge")))
    RefuseRequest("charge_not_refundable", "", "No money was taken; a hold must be canceled.");
  for (const std::string& id : book.ids_by_intent[intent]) {
    if (book.disputes.contains(id) && book.disputes[id]["is_charge_refundable"] == false)
      RefuseRequest("charge_disputed", "", "The charge was charged back.");
  }
  const int64_t left = Refundable(book, book.charges.at(intent));
  if (left == 0) RefuseRequest("charge_already_refunded", "", "The charge is wholly refunded.");
  const int64_t amount = NumberIn(form, "amount").value_or(left);
  // The docs name no code for this.
  if (amount > left) RefuseRequest("", "amount", "It is more than is left of the charge.");
  return stripe::AddRefund(book, intent, amount, "refund", 0, form);
}

// Checkout's intents are driven by their session, except that a hold is the merchant's to end.
Json& IntentFor(StripeBook& book, std::string_view action, const std::string& id) {
  auto& intents = action.ends_with("_setup") ? book.setup_intents : book.intents;
  if (!intents.contains(id)) RefuseMissing();
  Json& intent = intents[id];
  const bool is_allowed = IsAmong(action, "get get_setup capture") ||
                          (action == "cancel" && intent["status"] == "requires_capture");
  // The docs name no code for this.
  if (!is_allowed && book.session_by_intent.contains(id))
    RefuseRequest("", "", "This cannot be done to an intent that Checkout made.");
  return intent;
}

Json ActOnIntent(StripeBook& book, std::string_view action, const std::string& id,
                 const StripeForm& form) {
  Json& intent = IntentFor(book, action, id);
  if (action == "confirm") return stripe::Confirm(book, intent, form);
  if (action == "capture") return stripe::Capture(book, intent, form);
  if (action == "confirm_setup") return stripe::ConfirmSetup(book, intent, form);
  if (action == "cancel_setup") return stripe::CancelSetup(book, intent, form);
  return action == "cancel" ? stripe::Cancel(book, intent, form) : intent;
}

Json Act(StripeBook& book, std::string_view action, const std::string& id, const StripeForm& form) {
  if (action == "create") return stripe::CreateIntent(book, form);
  if (action == "refund") return Refund(book, form);
  if (action == "create_customer") return stripe::CreateCustomer(book, form);
  if (action == "delete_customer") return stripe::DeleteCustomer(book, id);
  if (action == "create_setup_intent") return stripe::CreateSetupIntent(book, form);
  if (action == "create_session") return stripe::CreateSession(book, form);
  if (action == "get_session") return stripe::SessionOf(book, id);
  if (action == "expire_session") return stripe::Expire(book, id);
  if (action == "get_method") return stripe::RenderMethod(book, id);
  if (action == "get_customer_method") return stripe::CustomersMethod(book, id);
  if (action == "detach") return stripe::Detach(book, id);
  if (action.starts_with("list_")) return stripe::List(book, action, form);
  if (action == "get_account") {
    return {{"id", book.account},
            {"object", "account"},
            {"country", "US"},
            {"default_currency", "usd"},
            {"charges_enabled", true}};
  }
  if (action.starts_with("get_") && action != "get_setup") {
    Json object = stripe::Find(book, id);
    if (object["object"] != action.substr(4)) RefuseMissing();
    return object;
  }
  return ActOnIntent(book, action, id, form);
}

}  // namespace

Json& stripe::AddRefund(StripeBook& book, const std::string& intent, int64_t amount,
                        const std::string& category, int64_t fee, const StripeForm& form) {
  Json& charge = book.charges.at(intent);
  const std::string id = book.balance.Id("re", book.refunds.size() + 1);
  Json& refund = book.refunds[id] = {
      {"id", id},
      {"object", "refund"},
      {"created", UnixNow()},
      {"status", IsLike(book, charge, "pm_card_pendingRefund") ? "pending" : "succeeded"},
      {"amount", amount},
      {"currency", charge["currency"]},
      {"charge", charge["id"]},
      {"payment_intent", intent},
      {"reason", FieldIn(form, "reason")},
      {"metadata", MetadataIn(form)}};
  refund["balance_transaction"] = book.balance.Book(category, refund, -amount, fee);
  book.ids_by_intent[intent].push_back(id);
  CountRefund(book, charge, amount);
  book.Emit("refund.created", refund);
  return refund;
}

StripeReply StripeBook::Apply(std::string_view action, const std::string& id,
                              const StripeForm& form) {
  try {
    StripeReply reply{200, Act(*this, action, id, form)};
    for (const std::string& path : ArrayIn(form, "expand")) stripe::Expand(*this, reply.body, path);
    return reply;
  } catch (const StripeRefusal& refusal) {
    return refusal.reply();
  }
}

bool StripeBook::EndRefund(const std::string& refund, bool fails) {
  Json& object = refunds.at(refund);
  Json& charge = charges.at(object["payment_intent"]);
  fails |= IsLike(*this, charge, "pm_card_refundFail");
  if (object["status"] == "failed" || (!fails && object["status"] != "pending")) return false;
  object["status"] = fails ? "failed" : "succeeded";
  if (fails) {
    const int64_t amount = object["amount"];
    object["failure_reason"] = "expired_or_canceled_card";
    object["failure_balance_transaction"] = balance.Book("refund_failure", object, amount);
    CountRefund(*this, charge, -amount);
  }
  Emit(fails ? "refund.failed" : "refund.updated", object);
  return true;
}

std::string StripeBook::OpenDispute(const std::string& intent, int64_t amount,
                                    std::string_view status) {
  std::string id = balance.Id("du", disputes.size() + 1);
  ids_by_intent[intent].push_back(id);
  if (charges.contains(intent)) charges[intent]["disputed"] = true;
  disputes[id] = {{"id", id},
                  {"object", "dispute"},
                  {"livemode", livemode},
                  {"created", UnixNow()},
                  {"status", status},
                  {"amount", amount},
                  {"charge", intents.at(intent)["latest_charge"]},
                  {"payment_intent", intent},
                  {"currency", intents.at(intent)["currency"]},
                  {"reason", "fraudulent"},
                  {"is_charge_refundable", status.starts_with("warning_")},
                  {"balance_transactions", Json::array()},
                  {"evidence_details", {{"due_by", 2'000'000'000}}}};
  if (HoldsFunds(status)) MoveDisputeFunds(id, -amount, kChargebackFee);
  Emit("charge.dispute.created", disputes[id]);
  return id;
}

void StripeBook::MoveDispute(const std::string& dispute, std::string_view status) {
  Json& object = disputes.at(dispute);
  const bool held = HoldsFunds(object["status"].get<std::string>());
  object.update({{"status", status},
                 {"is_charge_refundable", status.starts_with("warning_") || status == "won"}});
  if (!held && HoldsFunds(status))
    MoveDisputeFunds(dispute, withdrawn[dispute] - object["amount"].get<int64_t>(), kChargebackFee);
  if (held && !HoldsFunds(status)) MoveDisputeFunds(dispute, withdrawn[dispute]);
  const bool ends = IsAmong(status, "won lost warning_closed");
  Emit(ends ? "charge.dispute.closed" : "charge.dispute.updated", object);
}

void StripeBook::ChangeDisputeAmount(const std::string& dispute, int64_t amount) {
  Json& object = disputes.at(dispute);
  const int64_t before = object["amount"];
  object["amount"] = amount;
  if (HoldsFunds(object["status"].get<std::string>())) MoveDisputeFunds(dispute, before - amount);
  Emit("charge.dispute.updated", object);
}

void StripeBook::MoveDisputeFunds(const std::string& dispute, int64_t amount, int64_t fee) {
  Json& object = disputes.at(dispute);
  withdrawn[dispute] -= amount;
  balance.Book(amount > 0 ? "dispute_reversal" : "dispute", object, amount, fee);
  object["balance_transactions"].push_back(balance.Render(balance.lines.size() - 1));
  Emit(amount > 0 ? "charge.dispute.funds_reinstated" : "charge.dispute.funds_withdrawn", object);
}

void StripeBook::Emit(std::string type, const Json& object, const Json& previous_attributes) {
  Json event = {{"id", balance.Id("evt", events.size())},
                {"object", "event"},
                {"livemode", livemode},
                {"type", type},
                {"created", UnixNow()},
                {"data", {{"object", object}}}};
  if (!previous_attributes.is_null()) event["data"]["previous_attributes"] = previous_attributes;
  events.push_back({std::move(type), event["created"], event.dump()});
}

int StripeBook::Charges() const { return static_cast<int>(charges.size()); }

}  // namespace oncepay::test
