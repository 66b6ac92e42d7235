// Customers, and the payment methods that are or could be attached to them.
#include "absl/strings/str_split.h"
#include "support/stripe_actions.h"
#include "support/stripe_methods.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

void CheckTestMethod(const std::string& like) {
  if (FindStripeBank(like) == nullptr) throw std::invalid_argument(like + " is no test method");
}

void Spend(StripeBook::Method& method) {
  method.customer.clear();
  method.is_spent = true;
}

Json CardOf(const StripeBook::Method& method) {
  const bool is_mastercard = method.like == "pm_card_mastercard";
  // Stripe's other test cards have numbers of their own; here only the fingerprint differs.
  return {{"brand", is_mastercard ? "mastercard" : "visa"},
          {"last4", is_mastercard ? "4444" : "4242"},
          {"exp_month", method.exp_month},
          {"exp_year", method.exp_year},
          {"fingerprint", "fp" + method.like.substr(2)}};
}

}  // namespace

Json stripe::CreateCustomer(StripeBook& book, const StripeForm& form) {
  size_t number = book.customers.size() + 1;
  while (book.customers.contains(book.balance.Id("cus", number))) ++number;
  const std::string id = book.balance.Id("cus", number);
  book.AddCustomer(id);
  for (const char* name : {"description", "email", "name"})
    book.customers[id][name] = FieldIn(form, name);
  book.customers[id]["metadata"] = MetadataIn(form);
  return book.customers[id];
}

Json stripe::DeleteCustomer(StripeBook& book, const std::string& id) {
  if (!book.customers.contains(id) || book.customers[id].contains("deleted")) RefuseMissing();
  for (auto& [method_id, method] : book.methods) {
    if (method.customer == id) Spend(method);
  }
  return book.customers[id] = {{"id", id}, {"object", "customer"}, {"deleted", true}};
}

void StripeBook::AddCustomer(const std::string& id) {
  customers.emplace(id, Json{{"id", id}, {"object", "customer"}, {"livemode", livemode}});
}

void StripeBook::AddMethod(const std::string& id, const std::string& like,
                           const std::string& customer) {
  CheckTestMethod(like);
  if (!customer.empty()) AddCustomer(customer);
  methods[id] = {like, customer};
}

std::string stripe::NewMethod(StripeBook& book, const std::string& like) {
  size_t number = book.methods.size() + 1;
  while (book.methods.contains(book.balance.Id("pm", number))) ++number;
  std::string id = book.balance.Id("pm", number);
  book.AddMethod(id, like);
  return id;
}

Json stripe::DetailsOf(const StripeBook::Method& method) {
  const std::string type(FindStripeBank(method.like)->type);
  Json details = {{"type", type}, {type, Json::object()}};
  if (type == "card") details[type] = CardOf(method);
  if (type == "us_bank_account") details[type]["last4"] = "6789";
  return details;
}

Json stripe::RenderMethod(const StripeBook& book, const std::string& id) {
  if (!book.methods.contains(id)) RefuseMissing();
  const StripeBook::Method& method = book.methods.at(id);
  Json object = DetailsOf(method);
  object.update({{"id", id},
                 {"object", "payment_method"},
                 {"livemode", book.livemode},
                 {"allow_redisplay", method.allow_redisplay},
                 {"metadata", Json::object()},
                 {"customer", method.customer.empty() ? Json() : Json(method.customer)}});
  return object;
}

Json stripe::CustomersMethod(const StripeBook& book, const std::string& ids) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(ids, '/');
  Json method = RenderMethod(book, parts.second);
  if (method["customer"] != parts.first) RefuseMissing();
  return method;
}

void stripe::AttachMethodOf(StripeBook& book, const Json& intent) {
  const std::string id = intent["payment_method"];
  StripeBook::Method& method = book.methods.at(id);
  const Json& customer = intent["customer"];
  // Either of the two may have gone during a challenge.
  if (customer.is_null() || book.customers.at(customer).contains("deleted") || method.is_spent ||
      !method.customer.empty())
    return;
  method.customer = customer;
  book.Emit("payment_method.attached", RenderMethod(book, id));
}

Json stripe::Detach(StripeBook& book, const std::string& id) {
  const Json customer = RenderMethod(book, id)["customer"];
  // The docs name no code for this.
  if (customer.is_null()) RefuseRequest("", "", "The method is attached to no customer.");
  Spend(book.methods[id]);
  Json method = RenderMethod(book, id);
  book.Emit("payment_method.detached", method, {{"customer", customer}});
  return method;
}

void StripeBook::DetachMethod(const std::string& method) { stripe::Detach(*this, method); }

void StripeBook::UpdateCard(const std::string& method, int exp_month, int exp_year) {
  Method& card = methods.at(method);
  const Json before = {{"exp_month", std::exchange(card.exp_month, exp_month)},
                       {"exp_year", std::exchange(card.exp_year, exp_year)}};
  Emit("payment_method.automatically_updated", stripe::RenderMethod(*this, method),
       {{"card", before}});
}

std::string StripeBook::AddConfirmationToken(const std::string& like) {
  CheckTestMethod(like);
  std::string id = balance.Id("ctoken", confirmation_tokens.size() + 1);
  confirmation_tokens[id] = {like, UnixNow() + (int64_t{12} * 3600)};
  return id;
}

}  // namespace oncepay::test
