// Objects by id, lists of them, and expansion.
#include <functional>

#include "absl/strings/str_split.h"
#include "support/stripe_actions.h"

namespace oncepay::test {
namespace {

using Json = nlohmann::json;

// Items numbered from `begin` to before `end`, oldest first.
struct Sequence {
  size_t begin = 0;
  size_t end = 0;
  std::function<std::optional<size_t>(const std::string& id)> number_of;
  std::function<bool(size_t)> matches;
  std::function<Json(size_t)> render;
};

// From the first second to the last, both included.
struct Span {
  explicit Span(const StripeForm& form) {
    if (const auto at = NumberIn(form, "created")) first = last = *at;
    if (const auto at = NumberIn(form, "created[gte]")) first = *at;
    if (const auto at = NumberIn(form, "created[gt]")) first = std::max(first, *at + 1);
    if (const auto at = NumberIn(form, "created[lte]")) last = *at;
    if (const auto at = NumberIn(form, "created[lt]")) last = std::min(last, *at - 1);
  }
  bool Has(int64_t time) const { return first <= time && time <= last; }

  int64_t first = 0;
  int64_t last = INT64_MAX;
};

// Newest first, even where it goes forward from `ending_before`.
Json PageOf(const StripeBook& book, const Sequence& items, const StripeForm& form) {
  const auto cursor = [&](const std::string& name) {
    const std::optional<size_t> number = items.number_of(form.at(name));
    if (!number || *number < items.begin || *number >= items.end)
      RefuseRequest("resource_missing", name, "There is no such object in this list.");
    return *number;
  };
  const bool goes_forward = form.contains("ending_before");
  size_t begin = goes_forward ? cursor("ending_before") + 1 : items.begin;
  size_t end = form.contains("starting_after") ? cursor("starting_after") : items.end;
  const size_t limit = std::min<size_t>(NumberIn(form, "limit").value_or(10), book.page_size);
  std::vector<Json> data;
  bool has_more = false;
  while (begin < end && !has_more) {
    const size_t number = goes_forward ? begin++ : --end;
    if (!items.matches(number)) continue;
    has_more = data.size() == limit;
    if (!has_more) data.push_back(items.render(number));
  }
  if (goes_forward) std::ranges::reverse(data);
  return {{"object", "list"}, {"data", std::move(data)}, {"has_more", has_more}};
}

Json ListOfPayments(const StripeBook& book, std::string_view prefix,
                    const std::map<std::string, Json>& objects, const StripeForm& form) {
  std::vector<std::string> ids;
  if (!form.contains("payment_intent") && !form.contains("charge")) {
    for (size_t i = 1; i <= objects.size(); ++i) ids.push_back(book.balance.Id(prefix, i));
  } else if (const std::string intent = stripe::IntentIn(book, form);
             book.ids_by_intent.contains(intent)) {
    ids = book.ids_by_intent.at(intent);
  }
  std::erase_if(ids, [&](const std::string& id) { return !objects.contains(id); });
  const Span span(form);
  return PageOf(book,
                {0, ids.size(),
                 [&](const std::string& id) { return std::ranges::find(ids, id) - ids.begin(); },
                 [&](size_t i) { return span.Has(objects.at(ids[i]).at("created")); },
                 [&](size_t i) { return objects.at(ids[i]); }},
                form);
}

Json ListEvents(const StripeBook& book, const StripeForm& form) {
  const std::vector<std::string> types = ArrayIn(form, "types");
  const std::string type = form.contains("type") ? form.at("type") : "*";
  const Span span(form);
  const auto matches = [&](size_t i) {
    const StripeBook::Event& event = book.events[i];
    if (!span.Has(event.created)) return false;
    if (!types.empty()) return std::ranges::find(types, event.type) != types.end();
    return type.ends_with('*') ? event.type.starts_with(type.substr(0, type.size() - 1))
                               : event.type == type;
  };
  return PageOf(book,
                {book.first_kept_event, book.events.size(),
                 [&](const std::string& id) { return book.balance.NumberOf("evt", id); }, matches,
                 [&](size_t i) { return Json::parse(book.events[i].json); }},
                form);
}

Json ListLines(const StripeBook& book, const StripeForm& form) {
  const StripeBalance& balance = book.balance;
  const std::string payout = TextIn(form, "payout");
  if (!payout.empty()) {
    if (!balance.payouts.contains(payout))
      RefuseRequest("resource_missing", "payout", "There is no such payout.");
    if (balance.payouts.at(payout)["automatic"] == false)
      RefuseRequest("", "payout", "Only an automatic payout has a list.");
    if (balance.payouts.at(payout)["reconciliation_status"] != "completed")
      RefuseRequest("payout_reconciliation_not_ready", "payout", "Its list is not ready.");
  }
  const std::string source = TextIn(form, "source");
  const std::string currency = TextIn(form, "currency");
  const std::string type = TextIn(form, "type");
  const Span span(form);
  const auto matches = [&](size_t i) {
    const StripeBalance::Line& line = balance.lines[i];
    return !line.is_hidden && span.Has(line.created) && (payout.empty() || line.payout == payout) &&
           (currency.empty() || line.currency == currency) && (type.empty() || line.type == type) &&
           (source.empty() || (!line.source.is_null() && line.source["id"] == source));
  };
  return PageOf(
      book,
      {0, balance.lines.size(), [&](const std::string& id) { return balance.NumberOf("txn", id); },
       matches, [&](size_t i) { return balance.Render(i); }},
      form);
}

}  // namespace

Json stripe::Find(const StripeBook& book, const std::string& id) {
  for (const auto* objects :
       {&book.intents, &book.unpaid_charges, &book.refunds, &book.disputes, &book.customers,
        &book.setup_intents, &book.sessions, &book.balance.payouts}) {
    if (objects->contains(id)) return objects->at(id);
  }
  if (book.intent_by_charge.contains(id)) return book.charges.at(book.intent_by_charge.at(id));
  if (book.methods.contains(id)) return RenderMethod(book, id);
  const std::optional<size_t> line = book.balance.NumberOf("txn", id);
  return line && *line < book.balance.lines.size() ? book.balance.Render(*line) : Json();
}

Json stripe::List(const StripeBook& book, std::string_view action, const StripeForm& form) {
  if (action == "list_refunds") return ListOfPayments(book, "re", book.refunds, form);
  if (action == "list_disputes") return ListOfPayments(book, "du", book.disputes, form);
  return action == "list_events" ? ListEvents(book, form) : ListLines(book, form);
}

void stripe::Expand(const StripeBook& book, Json& object, std::string_view path) {
  if (object.is_array()) {
    for (Json& item : object) Expand(book, item, path);
  }
  if (!object.is_object() || path.empty()) return;
  const std::pair<std::string, std::string_view> parts =
      absl::StrSplit(path, absl::MaxSplits('.', 1));
  const auto& [field, rest] = parts;
  if (field == "refunds" && !object.contains(field))
    object[field] = List(book, "list_refunds", {{"charge", object["id"].get<std::string>()}});
  if (!object.contains(field)) return;
  Json& value = object[field];
  if (value.is_string()) value = Find(book, value.get<std::string>());
  if (value.is_null() && field == "source") {
    const std::string line = object["id"];
    value = book.balance.lines[book.balance.NumberOf("txn", line).value()].source;
  }
  Expand(book, value, rest);
}

std::string stripe::IntentIn(const StripeBook& book, const StripeForm& form) {
  if (form.contains("charge")) {
    if (!book.intent_by_charge.contains(form.at("charge")))
      RefuseRequest("resource_missing", "charge", "There is no such charge.");
    return book.intent_by_charge.at(form.at("charge"));
  }
  if (!book.intents.contains(TextIn(form, "payment_intent")))
    RefuseRequest("resource_missing", "payment_intent", "There is no such intent.");
  return form.at("payment_intent");
}

}  // namespace oncepay::test
