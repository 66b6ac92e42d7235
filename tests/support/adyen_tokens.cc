// The part of AdyenBook that stores shoppers' cards.
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "support/adyen_book.h"

namespace oncepay::test {
namespace adyen_tokens {
namespace {

std::string LastFour(const std::string& card) {
  if (card == "adyen_ok") return "1111";
  return card == "adyen_renewal_fails" ? "0069" : "0002";
}

}  // namespace
}  // namespace adyen_tokens

void AdyenBook::ReportCard(const Payment& payment, bool is_stored) {
  const auto known = std::ranges::find_if(tokens, [&](const auto& entry) {
    return entry.second.shopper == payment.shopper && entry.second.card == payment.card;
  });
  const bool is_new = known == tokens.end();
  const Token token = is_new ? Token{payment.shopper, payment.card} : known->second;
  Json& item = webhooks.back();
  Json& data = item["additionalData"];
  if (payment.method == "visa") {
    const std::string last_four = adyen_tokens::LastFour(payment.card);
    const std::string expiry = absl::StrFormat("%02d/%d", token.expiry_month, token.expiry_year);
    data["cardSummary"] = last_four;
    data["expiryDate"] = expiry;
    if (payment.state != State::kRefused)
      item["reason"] = absl::StrCat("012345:", last_four, ":", expiry);
  }
  if (!is_stored) return;
  const std::string id = is_new ? NewPspReference() : known->first;
  const std::string operation = is_new ? "created" : "alreadyExisting";
  tokens[id] = token;
  AddMethod(token.shopper, id, token.card);
  data["tokenization.shopperReference"] = token.shopper;
  data["tokenization.storedPaymentMethodId"] = id;
  data["tokenization.store.operationType"] = operation;
  webhooks.insert(webhooks.end() - (sends_token_first ? 1 : 0),
                  TokenWebhook(id, operation, payment.psp));
}

void AdyenBook::UpdateToken(const std::string& token, int expiry_month, int expiry_year) {
  tokens.at(token).expiry_month = expiry_month;
  tokens.at(token).expiry_year = expiry_year;
  webhooks.push_back(TokenWebhook(token, "updated", NewPspReference()));
}

void AdyenBook::DisableToken(const std::string& token) {
  webhooks.push_back(TokenWebhook(token, "disabled", NewPspReference()));
  // `token` may be a key of either map.
  const auto node = tokens.extract(token);
  methods[node.mapped().shopper].erase(node.key());
}

HttpServer::Response AdyenBook::ListTokens(const Json& query) {
  Json answer = query;
  const std::string shopper = query["shopperReference"];
  for (const auto& [id, like] : methods[shopper]) {
    Json method = DescribeMethod(id, like);
    method["shopperReference"] = shopper;
    answer["storedPaymentMethods"].push_back(std::move(method));
  }
  return {200, answer.dump()};
}

HttpServer::Response AdyenBook::DeleteToken(const std::string& id, const std::string& shopper) {
  if (methods[shopper].erase(id) == 0) return NoSuchToken(shopper);
  if (tokens.contains(id)) DisableToken(id);
  return {204, ""};
}

HttpServer::Response AdyenBook::NoSuchToken(const std::string& shopper) const {
  // A shopper's tokens together are a contract.
  const bool has_contract = std::ranges::any_of(
      tokens, [&](const auto& entry) { return entry.second.shopper == shopper; });
  return has_contract ? AdyenError(422, "803", "PaymentDetail not found")
                      : AdyenError(422, "800", "Contract not found");
}

AdyenBook::Json AdyenBook::TokenWebhook(const std::string& id, const std::string& operation,
                                        const std::string& event_id) const {
  const Token& token = tokens.at(id);
  // The type is the card's variant, not its brand.
  Json data = {{"merchantAccount", merchant},
               {"shopperReference", token.shopper},
               {"storedPaymentMethodId", id},
               {"type", token.card == "adyen_debit" ? "sepadirectdebit" : "visastandarddebit"}};
  if (operation != "disabled") data["operation"] = operation;
  return {{"type", "recurring.token." + operation},
          {"createdAt",
           absl::FormatTime("%Y-%m-%dT%H:%M:%S%Ez", absl::Now(), absl::FixedTimeZone(3600))},
          {"environment", "test"},
          {"eventId", event_id},
          {"data", data}};
}

AdyenBook::Json AdyenBook::DescribeMethod(const std::string& id, const std::string& like) const {
  const bool is_debit = like == "adyen_debit";
  Json method = {{"id", id}, {"type", is_debit ? "sepadirectdebit" : "scheme"}};
  if (!tokens.contains(id)) return method;
  method["supportedRecurringProcessingModels"] = {"CardOnFile", "Subscription",
                                                  "UnscheduledCardOnFile"};
  if (is_debit) return method;
  method["brand"] = "visa";
  method["name"] = "VISA";
  method["lastFour"] = adyen_tokens::LastFour(like);
  method["expiryMonth"] = absl::StrFormat("%02d", tokens.at(id).expiry_month);
  method["expiryYear"] = absl::StrFormat("%02d", tokens.at(id).expiry_year % 100);
  return method;
}

}  // namespace oncepay::test
