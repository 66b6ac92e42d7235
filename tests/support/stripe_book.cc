#include "support/stripe_book.h"

#include "support/stripe_actions.h"
#include "support/stripe_methods.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

constexpr int64_t kChargebackFee = 1500;

[[noreturn]] void RefuseMissing() {
  RefuseRequest("resource_missing", "id", "There is no such object.", 404);
}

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

Json CreateCustomer(StripeBook& book, const StripeForm& form) {
  size_t number = book.customers.size() + 1;
  while (book.customers.contains(book.balance.Id("cus", number))) ++number;
  const std::string id = book.balance.Id("cus", number);
  book.AddCustomer(id);
  for (const char* name : {"description", "email", "name"})
    book.customers[id][name] = FieldIn(form, name);
  book.customers[id]["metadata"] = MetadataIn(form);
  return book.customers[id];
}

Json DeleteCustomer(StripeBook& book, const std::string& id) {
  if (!book.customers.contains(id) || book.customers[id].contains("deleted")) RefuseMissing();
  for (auto& [method_id, method] : book.methods) {
    if (method.customer == id) method = {method.like, "", /*is_spent=*/true};
  }
  return book.customers[id] = {{"id", id}, {"object", "customer"}, {"deleted", true}};
}

Json Act(StripeBook& book, std::string_view action, const std::string& id, const StripeForm& form) {
  if (action == "create") return stripe::CreateIntent(book, form);
  if (action == "refund") return Refund(book, form);
  if (action == "create_customer") return CreateCustomer(book, form);
  if (action == "delete_customer") return DeleteCustomer(book, id);
  if (action == "create_setup_intent") return stripe::CreateSetupIntent(book, form);
  if (action.starts_with("list_")) return stripe::List(book, action, form);
  if (action == "get_account") {
    return {{"id", book.account},
            {"object", "account"},
            {"country", "US"},
            {"default_currency", "usd"},
            {"charges_enabled", true}};
  }
  if (action.starts_with("get_")) {
    Json object = stripe::Find(book, id);
    if (object["object"] != action.substr(4)) RefuseMissing();
    return object;
  }
  if (!book.intents.contains(id)) RefuseMissing();
  Json& intent = book.intents[id];
  if (action == "confirm") return stripe::Confirm(book, intent, form);
  if (action == "capture") return stripe::Capture(book, intent, form);
  return action == "cancel" ? stripe::Cancel(book, intent, form) : intent;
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

void StripeBook::AddCustomer(const std::string& id) {
  customers.emplace(id, Json{{"id", id}, {"object", "customer"}, {"livemode", livemode}});
}

void StripeBook::AddMethod(const std::string& id, const std::string& like,
                           const std::string& customer) {
  if (FindStripeBank(like) == nullptr) throw std::invalid_argument(like + " is no test method");
  if (!customer.empty()) AddCustomer(customer);
  methods[id] = {like, customer};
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

void StripeBook::Emit(std::string type, const Json& object) {
  const Json event = {{"id", balance.Id("evt", events.size())},
                      {"object", "event"},
                      {"livemode", livemode},
                      {"type", type},
                      {"created", UnixNow()},
                      {"data", {{"object", object}}}};
  events.push_back({std::move(type), event["created"], event.dump()});
}

int StripeBook::Charges() const { return static_cast<int>(charges.size()); }

}  // namespace oncepay::test
