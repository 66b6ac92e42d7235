#include "support/stripe_book.h"

#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

int64_t Now() { return absl::ToUnixSeconds(absl::Now()); }

StripeReply Invalid(std::string_view code) {
  return StripeError(400, "invalid_request_error", code);
}

// Any update clears the last error and the next action.
void Move(StripeBook& book, Json& intent, std::string_view status, std::string_view event,
          const Json& more = Json::object()) {
  intent.update({{"status", status}, {"last_payment_error", nullptr}, {"next_action", nullptr}});
  intent.update(more);
  book.Emit(absl::StrCat("payment_intent.", event), intent);
}

void BookCharge(StripeBook& book, const Json& charge) {
  const int64_t amount = charge["amount_captured"];
  book.balance.Book("charge", charge, amount, 30 + (amount / 100 * 3));
}

bool HoldsFunds(std::string_view dispute_status) {
  return !dispute_status.starts_with("warning_") && dispute_status != "won" &&
         dispute_status != "prevented";
}

void MakeCharge(StripeBook& book, Json& intent, bool captures) {
  const std::string id = intent["id"];
  Json& charge = book.charges[id] = {{"id", "ch_" + id.substr(3)},
                                     {"status", "succeeded"},
                                     {"payment_intent", id},
                                     {"amount", intent["amount"]},
                                     {"currency", intent["currency"]},
                                     {"captured", captures},
                                     {"amount_captured", captures ? intent["amount"] : Json(0)}};
  if (!captures)
    charge["payment_method_details"]["card"]["capture_before"] = Now() + book.hold_seconds;
  if (captures) BookCharge(book, charge);
  intent["latest_charge"] = charge["id"];
  book.Emit("charge.succeeded", charge);
}

void Approve(StripeBook& book, Json& intent) {
  const bool manual = intent["capture_method"] == "manual";
  MakeCharge(book, intent, !manual);
  if (manual) return Move(book, intent, "requires_capture", "amount_capturable_updated");
  Move(book, intent, "succeeded", "succeeded", {{"amount_received", intent["amount"]}});
}

StripeReply Decline(StripeBook& book, Json& intent, std::string_view code,
                    std::string_view decline_code, std::string_view message) {
  StripeReply decline = StripeError(402, "card_error", code);
  if (!decline_code.empty()) decline.body["error"]["decline_code"] = decline_code;
  decline.body["error"]["message"] = message;
  Move(book, intent, "requires_payment_method", "payment_failed",
       {{"last_payment_error", decline.body["error"]}});
  return decline;
}

StripeReply Create(StripeBook& book, StripeForm& form) {
  if (form.contains("payment_method_types[0]")) return Invalid("parameter_unknown");
  if (!form["payment_method"].starts_with("pm_card_") && form["payment_method"] != "pm_bank_debit")
    return Invalid("resource_missing");
  const std::string id = absl::StrCat("pi_", book.intents.size() + 1);
  return {200, book.intents[id] = {{"id", id},
                                   {"status", "requires_confirmation"},
                                   {"amount", std::stoll(form["amount"])},
                                   {"amount_received", 0},
                                   {"currency", form["currency"]},
                                   {"capture_method", form["capture_method"]},
                                   {"payment_method", form["payment_method"]},
                                   {"last_payment_error", nullptr},
                                   {"cancellation_reason", nullptr},
                                   {"latest_charge", nullptr},
                                   {"metadata", {{"oncepay_id", form["metadata[oncepay_id]"]}}}}};
}

StripeReply Confirm(StripeBook& book, Json& intent, StripeForm& form) {
  if (intent["status"] != "requires_confirmation")
    return Invalid("payment_intent_unexpected_state");
  const std::string method = intent["payment_method"];
  const bool needs_payer = method == "pm_card_authenticationRequired";
  if (needs_payer &&
      (form["off_session"] == "true" || form["error_on_requires_action"] == "true")) {
    return Decline(
        book, intent, "authentication_required",
        form["off_session"] == "true" ? "authentication_required" : "authentication_not_handled",
        "This payment needs authentication.");
  }
  if (method == "pm_card_chargeDeclined")
    return Decline(book, intent, "card_declined", "generic_decline", "Your card was declined.");
  if (needs_payer || method == "pm_card_needsSdk") {
    Json action = {{"type", "use_stripe_sdk"}};
    if (needs_payer && form.contains("return_url")) {
      action = {
          {"type", "redirect_to_url"},
          {"redirect_to_url",
           {{"return_url", form["return_url"]},
            {"url", "https://bank.invalid/3ds?secret=of_" + intent["id"].get<std::string>()}}}};
    }
    Move(book, intent, "requires_action", "requires_action", {{"next_action", action}});
  } else if (method == "pm_bank_debit") {
    Move(book, intent, "processing", "processing");
  } else {
    Approve(book, intent);
  }
  return {200, intent};
}

StripeReply Capture(StripeBook& book, Json& intent, StripeForm& form) {
  if (intent["status"] != "requires_capture") return Invalid("payment_intent_unexpected_state");
  const int64_t amount = std::stoll(form["amount_to_capture"]);
  if (amount > intent["amount"]) return Invalid("amount_too_large");
  book.charges[intent["id"]].update({{"captured", true}, {"amount_captured", amount}});
  BookCharge(book, book.charges[intent["id"]]);
  Move(book, intent, "succeeded", "succeeded", {{"amount_received", amount}});
  return {200, intent};
}

StripeReply Cancel(StripeBook& book, Json& intent, StripeForm& form) {
  if (!intent["status"].get<std::string>().starts_with("requires_"))
    return Invalid("payment_intent_unexpected_state");
  if (form.contains("cancellation_reason"))
    intent["cancellation_reason"] = form["cancellation_reason"];
  Move(book, intent, "canceled", "canceled");
  return {200, intent};
}

StripeReply Refund(StripeBook& book, StripeForm& form) {
  const auto intent = book.intents.find(form["payment_intent"]);
  if (intent == book.intents.end() || intent->second["status"] != "succeeded")
    return Invalid("charge_not_refundable");
  int64_t left = intent->second["amount_received"];
  for (const std::string& id : book.ids_by_intent[intent->first]) {
    if (id.starts_with("re_") && book.refunds[id]["status"] != "failed")
      left -= book.refunds[id]["amount"].get<int64_t>();
    if (id.starts_with("du_") && book.disputes[id]["is_charge_refundable"] == false)
      return Invalid("charge_disputed");
  }
  if (std::stoll(form["amount"]) > left) return Invalid("charge_already_refunded");
  const std::string id = absl::StrCat("re_", book.refunds.size() + 1);
  Json& refund = book.refunds[id] = {{"id", id},
                                     {"status", "succeeded"},
                                     {"amount", std::stoll(form["amount"])},
                                     {"currency", intent->second["currency"]},
                                     {"payment_intent", intent->first},
                                     {"metadata", Json::object()}};
  if (form.contains("metadata[oncepay_id]"))
    refund["metadata"]["oncepay_id"] = form["metadata[oncepay_id]"];
  if (intent->second["payment_method"] == "pm_card_pendingRefund") refund["status"] = "pending";
  book.ids_by_intent[intent->first].push_back(id);
  book.balance.Book("refund", refund, -refund["amount"].get<int64_t>());
  book.Emit("refund.created", refund);
  return {200, refund};
}

Json EmptyList() { return {{"object", "list"}, {"data", Json::array()}, {"has_more", false}}; }

StripeReply ListOfIntent(StripeBook& book, std::map<std::string, Json>& objects, StripeForm& form) {
  Json page = EmptyList();
  bool started = !form.contains("starting_after");
  for (const std::string& id : std::views::reverse(book.ids_by_intent[form["payment_intent"]])) {
    if (!objects.contains(id)) continue;
    if (!started) {
      started = id == form["starting_after"];
    } else if (page["data"].size() < book.page_size) {
      page["data"].push_back(objects[id]);
    } else {
      page["has_more"] = true;
    }
  }
  return {200, page};
}

StripeReply ListEvents(StripeBook& book, StripeForm& form) {
  std::set<std::string> types;
  for (const auto& [name, value] : form) {
    if (name.starts_with("types[")) types.insert(value);
  }
  if (types.size() > 20) return Invalid("parameter_invalid_array");
  size_t end = book.events.size();
  if (form.contains("starting_after")) {
    end = std::stoul(form["starting_after"].substr(4));
    if (end < book.first_kept_event) return Invalid("resource_missing");
  }
  const int64_t since = form.contains("created[gte]") ? std::stoll(form["created[gte]"]) : 0;
  Json page = EmptyList();
  for (; end > book.first_kept_event && book.events[end - 1].created >= since; --end) {
    if (!types.empty() && !types.contains(book.events[end - 1].type)) continue;
    page["has_more"] = page["data"].size() == book.page_size;
    if (page["has_more"]) break;
    page["data"].push_back(Json::parse(book.events[end - 1].json));
  }
  return {200, page};
}

}  // namespace

StripeReply StripeError(int status, std::string_view type, std::string_view code) {
  StripeReply reply{status, {{"error", {{"type", type}}}}};
  if (!code.empty()) reply.body["error"]["code"] = code;
  return reply;
}

StripeReply StripeBook::Apply(std::string_view action, const std::string& id, StripeForm form) {
  if (action == "create") return Create(*this, form);
  if (action == "refund") return Refund(*this, form);
  if (action == "list_refunds") return ListOfIntent(*this, refunds, form);
  if (action == "list_disputes") return ListOfIntent(*this, disputes, form);
  if (action == "list_events") return ListEvents(*this, form);
  if (action == "list_balance_transactions") {
    const Json page = balance.List(form, page_size);
    return page.is_null() ? Invalid("parameter_invalid_string") : StripeReply{200, page};
  }
  if (action == "get_payout" && balance.payouts.contains(id)) return {200, balance.payouts[id]};
  if (action == "get_refund" && refunds.contains(id)) return {200, refunds[id]};
  if (!intents.contains(id)) return StripeError(404, "invalid_request_error", "resource_missing");
  Json& intent = intents[id];
  StripeReply reply = action == "confirm"   ? Confirm(*this, intent, form)
                      : action == "capture" ? Capture(*this, intent, form)
                      : action == "cancel"  ? Cancel(*this, intent, form)
                                            : StripeReply{200, intent};
  if (reply.status == 200 && form["expand[0]"] == "latest_charge" && charges.contains(id))
    reply.body["latest_charge"] = charges[id];
  return reply;
}

bool StripeBook::Authenticate(const std::string& intent, bool succeeds) {
  if (intents.at(intent)["status"] != "requires_action") return false;
  if (succeeds)
    Approve(*this, intents[intent]);
  else
    Decline(*this, intents[intent], "payment_intent_authentication_failure", "",
            "Authentication failed.");
  return true;
}

bool StripeBook::PayAgain(const std::string& intent) {
  if (intents.at(intent)["status"] != "requires_payment_method") return false;
  Approve(*this, intents[intent]);
  return true;
}

bool StripeBook::EndDebit(const std::string& intent, bool succeeds) {
  if (intents.at(intent)["status"] != "processing") return false;
  if (succeeds)
    Approve(*this, intents[intent]);
  else
    Decline(*this, intents[intent], "insufficient_funds", "", "The account lacks the funds.");
  return true;
}

bool StripeBook::LapseHold(const std::string& intent) {
  return intents.at(intent)["status"] == "requires_capture" &&
         Apply("cancel", intent, {{"cancellation_reason", "automatic"}}).status == 200;
}

void StripeBook::ChargeAfterAll(const std::string& intent) {
  MakeCharge(*this, intents.at(intent), /*captures=*/true);
}

bool StripeBook::EndRefund(const std::string& refund, bool fails) {
  Json& object = refunds.at(refund);
  fails |= intents[object["payment_intent"]]["payment_method"] == "pm_card_refundFail";
  if (object["status"] == "failed" || (!fails && object["status"] != "pending")) return false;
  object["status"] = fails ? "failed" : "succeeded";
  if (fails) {
    object["failure_reason"] = "expired_or_canceled_card";
    balance.Book("refund_failure", object, object["amount"]);
  }
  Emit(fails ? "refund.failed" : "refund.updated", object);
  return true;
}

std::string StripeBook::OpenDispute(const std::string& intent, int64_t amount,
                                    std::string_view status) {
  std::string id = absl::StrCat("du_", disputes.size() + 1);
  ids_by_intent[intent].push_back(id);
  Emit("charge.dispute.created",
       disputes[id] = {{"id", id},
                       {"status", status},
                       {"amount", amount},
                       {"payment_intent", intent},
                       {"currency", intents.at(intent)["currency"]},
                       {"reason", "fraudulent"},
                       {"is_charge_refundable", status.starts_with("warning_")},
                       {"evidence_details", {{"due_by", 2'000'000'000}}}});
  if (HoldsFunds(status)) balance.Book("dispute", disputes[id], -amount, 1500);
  return id;
}

void StripeBook::MoveDispute(const std::string& dispute, std::string_view status) {
  const bool held = HoldsFunds(disputes.at(dispute)["status"].get<std::string>());
  const int64_t amount = disputes[dispute]["amount"];
  if (!held && HoldsFunds(status)) balance.Book("dispute", disputes[dispute], -amount, 1500);
  if (held && !HoldsFunds(status)) balance.Book("dispute_reversal", disputes[dispute], amount);
  disputes[dispute].update(
      {{"status", status},
       {"is_charge_refundable", status.starts_with("warning_") || status == "won"}});
  const bool ends = status == "won" || status == "lost" || status == "warning_closed";
  Emit(ends ? "charge.dispute.closed" : "charge.dispute.updated", disputes[dispute]);
}

void StripeBook::Emit(std::string type, const Json& object) {
  const Json event = {{"id", absl::StrCat("evt_", events.size())},
                      {"object", "event"},
                      {"type", type},
                      {"created", Now()},
                      {"data", {{"object", object}}}};
  events.push_back({std::move(type), event["created"], event.dump()});
}

int StripeBook::Charges() const { return static_cast<int>(charges.size()); }

}  // namespace oncepay::test
