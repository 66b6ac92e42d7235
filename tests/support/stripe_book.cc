#include "support/stripe_book.h"

#include "absl/strings/str_cat.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

StripeReply Invalid(std::string_view code) {
  return StripeError(400, "invalid_request_error", code);
}

StripeReply Create(StripeBook& book, StripeForm& form) {
  if (form.contains("payment_method_types[0]")) return Invalid("parameter_unknown");
  if (!form["payment_method"].starts_with("pm_card_")) return Invalid("resource_missing");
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

StripeReply Confirm(Json& intent, StripeForm& form) {
  if (intent["status"] != "requires_confirmation")
    return Invalid("payment_intent_unexpected_state");
  const std::string method = intent["payment_method"];
  const bool needs_customer = method == "pm_card_authenticationRequired";
  if (method == "pm_card_redirects" ||
      (needs_customer && form["error_on_requires_action"] != "true")) {
    intent["status"] = "requires_action";
  } else if (needs_customer || method == "pm_card_chargeDeclined") {
    StripeReply decline = StripeError(402, "card_error", "card_declined");
    decline.body["error"]["decline_code"] =
        needs_customer ? "authentication_required" : "generic_decline";
    intent["status"] = "requires_payment_method";
    intent["last_payment_error"] = decline.body["error"];
    return decline;
  } else {
    const bool manual = intent["capture_method"] == "manual";
    intent["status"] = manual ? "requires_capture" : "succeeded";
    intent["latest_charge"] = "ch_1";
    if (!manual) intent["amount_received"] = intent["amount"];
  }
  return {200, intent};
}

StripeReply Refund(StripeBook& book, StripeForm& form) {
  const auto intent = book.intents.find(form["payment_intent"]);
  if (intent == book.intents.end() || intent->second["status"] != "succeeded")
    return Invalid("charge_not_refundable");
  int64_t left = intent->second["amount_received"];
  for (auto [at, end] = book.refund_ids_by_intent.equal_range(intent->first); at != end; ++at) {
    if (const Json& earlier = book.refunds[at->second]; earlier["status"] != "failed")
      left -= earlier["amount"].get<int64_t>();
  }
  if (std::stoll(form["amount"]) > left) return Invalid("charge_already_refunded");
  const std::string id = absl::StrCat("re_", book.refunds.size() + 1);
  Json& refund = book.refunds[id] = {{"id", id},
                                     {"status", "succeeded"},
                                     {"amount", std::stoll(form["amount"])},
                                     {"payment_intent", intent->first},
                                     {"metadata", {{"oncepay_id", form["metadata[oncepay_id]"]}}}};
  if (intent->second["payment_method"] == "pm_card_pendingRefund") refund["status"] = "pending";
  if (intent->second["payment_method"] == "pm_card_refundFail")
    refund.update({{"status", "failed"}, {"failure_reason", "expired_or_canceled_card"}});
  book.refund_ids_by_intent.emplace(intent->first, id);
  return {200, refund};
}

StripeReply ListRefunds(StripeBook& book, StripeForm& form) {
  Json page = {{"object", "list"}, {"data", Json::array()}, {"has_more", false}};
  bool started = !form.contains("starting_after");
  for (auto [at, end] = book.refund_ids_by_intent.equal_range(form["payment_intent"]); at != end;
       ++at) {
    if (!started) {
      started = at->second == form["starting_after"];
    } else if (page["data"].size() < book.page_size) {
      page["data"].push_back(book.refunds[at->second]);
    } else {
      page["has_more"] = true;
    }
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
  if (action == "list_refunds") return ListRefunds(*this, form);
  auto& objects = action == "get_refund" ? refunds : intents;
  if (!objects.contains(id)) return StripeError(404, "invalid_request_error", "resource_missing");
  Json& object = objects[id];
  if (action == "confirm") return Confirm(object, form);
  if (action == "capture") {
    if (object["status"] != "requires_capture") return Invalid("payment_intent_unexpected_state");
    if (std::stoll(form["amount_to_capture"]) > object["amount"])
      return Invalid("amount_too_large");
    object.update(
        {{"status", "succeeded"}, {"amount_received", std::stoll(form["amount_to_capture"])}});
  } else if (action == "cancel") {
    if (object["status"] == "succeeded" || object["status"] == "canceled")
      return Invalid("payment_intent_unexpected_state");
    object["status"] = "canceled";
    if (form.contains("cancellation_reason"))
      object["cancellation_reason"] = form["cancellation_reason"];
  }
  return {200, object};
}

int StripeBook::Charges() const {
  return static_cast<int>(std::ranges::count_if(
      intents, [](const auto& entry) { return !entry.second["latest_charge"].is_null(); }));
}

}  // namespace oncepay::test
