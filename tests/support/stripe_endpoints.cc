#include "support/stripe_endpoints.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace oncepay::test {
namespace {

struct Rule {
  enum class Kind : uint8_t { kText, kInteger, kWord, kUrl };
  Kind kind = Kind::kText;
  // Of an integer, or of a text's length.
  int64_t least = 1;
  int64_t most = 5000;
  std::string_view words;
};
// By name, where name[] stands for the elements of an array.
using Rules = std::map<std::string, Rule>;

constexpr Rule Text(int64_t most) { return {.most = most}; }
constexpr Rule Word(std::string_view words) { return {.kind = Rule::Kind::kWord, .words = words}; }
constexpr Rule Integer(int64_t least, int64_t most = INT64_MAX) {
  return {Rule::Kind::kInteger, least, most};
}
constexpr Rule kText;
constexpr Rule kBoolean = Word("true false");
constexpr Rule kMetadataValue = {.least = 0, .most = 500};
constexpr Rule kUrl = {.kind = Rule::Kind::kUrl};
constexpr Rule kCaptureMethod = Word("automatic automatic_async manual");
constexpr Rule kUsage = Word("off_session on_session");
constexpr Rule kMethodType = Word("card paypal sepa_debit us_bank_account");

// Stripe's list depends on the account's country; this is a wide one.
constexpr Rule kCurrency = Word(
    "aed afn all amd ang aoa ars aud awg azn bam bbd bdt bgn bhd bif bmd bnd bob brl bsd bwp byn "
    "bzd cad cdf chf clp cny cop crc cve czk djf dkk dop dzd egp etb eur fjd fkp gbp gel gip gmd "
    "gnf gtq gyd hkd hnl htg huf idr ils inr isk jmd jod jpy kes kgs khr kmf krw kwd kyd kzt lak "
    "lbp lkr lrd lsl mad mdl mga mkd mmk mnt mop mur mvr mwk mxn myr mzn nad ngn nio nok npr nzd "
    "omr pab pen pgk php pkr pln pyg qar ron rsd rub rwf sar sbd scr sek sgd shp sle sos srd szl "
    "thb tjs tnd top try ttd twd tzs uah ugx usd uyu uzs vnd vuv wst xaf xcd xof xpf yer zar zmw");

Rules operator+(Rules first, const Rules& second) {
  first.insert(second.begin(), second.end());
  return first;
}

const Rules kPaging = {{"limit", Integer(1, 100)},  {"starting_after", kText},
                       {"ending_before", kText},    {"created", Integer(0)},
                       {"created[gt]", Integer(0)}, {"created[gte]", Integer(0)},
                       {"created[lt]", Integer(0)}, {"created[lte]", Integer(0)}};
const Rules kMetadata = {{"metadata[]", kMetadataValue}};
const Rules kOfPayment = {{"payment_intent", kText}, {"charge", kText}};
const Rules kMethodChoice = {
    {"payment_method_options[card][request_three_d_secure]", Word("automatic")},
    {"allowed_payment_method_types[]", kMethodType}};
const Rules kExclusion = {{"excluded_payment_method_types[]", kMethodType}};
const Rules kConfirmation = kMethodChoice + Rules{{"payment_method", kText},
                                                  {"confirmation_token", kText},
                                                  {"return_url", kUrl},
                                                  {"use_stripe_sdk", kBoolean}};
const Rules kAnyIntent = kConfirmation + kExclusion;
const Rules kNewIntent = kAnyIntent + kMetadata +
                         Rules{{"automatic_payment_methods[enabled]", kBoolean},
                               {"automatic_payment_methods[allow_redirects]", Word("always never")},
                               {"confirm", kBoolean},
                               {"customer", kText},
                               {"description", Text(1000)}};
const Rules kPayment = {{"capture_method", kCaptureMethod},
                        {"error_on_requires_action", kBoolean},
                        {"off_session", Word("true false one_off recurring")},
                        {"payment_method_options[paypal][risk_correlation_id]", kText},
                        {"receipt_email", kText},
                        {"setup_future_usage", kUsage}};

const Rules kSession = {
    {"adaptive_pricing[enabled]", kBoolean},
    {"cancel_url", kUrl},
    {"client_reference_id", Text(200)},
    {"currency", kCurrency},
    {"customer", kText},
    {"customer_creation", Word("always if_required")},
    {"customer_email", Text(800)},
    {"expires_at", Integer(0)},
    {"line_items[][price_data][currency]", kCurrency},
    {"line_items[][price_data][product_data][description]", kText},
    {"line_items[][price_data][product_data][name]", kText},
    {"line_items[][price_data][unit_amount]", Integer(0)},
    {"line_items[][quantity]", Integer(1, 999'999)},
    {"locale",
     Word("ar auto bg cs da de el en en-GB es es-419 et fi fil fr fr-CA he hi-IN hr hu id "
          "it ja ko lt lv ms mt nb nl pl pt pt-BR ro ru sk sl sv th tr vi zh zh-HK zh-TW")},
    {"mode", Word("payment setup")},
    {"payment_intent_data[capture_method]", kCaptureMethod},
    {"payment_intent_data[description]", Text(1000)},
    {"payment_intent_data[metadata][]", kMetadataValue},
    {"payment_intent_data[receipt_email]", kText},
    {"payment_intent_data[setup_future_usage]", kUsage},
    {"payment_intent_data[statement_descriptor_suffix]", Text(22)},
    {"setup_intent_data[description]", Text(1000)},
    {"setup_intent_data[metadata][]", kMetadataValue},
    {"submit_type", Word("auto book donate pay")},
    {"success_url", kUrl},
    {"ui_mode", Word("hosted_page")}};

struct Endpoint {
  std::string_view action;
  // With * for an id.
  std::string_view route;
  // The type of what it answers, or of the items of its list.
  std::string_view object;
  Rules rules;
};

const std::vector<Endpoint> kEndpoints = {
    {"create", "POST /v1/payment_intents", "payment_intent",
     kNewIntent + kPayment +
         Rules{{"amount", Integer(1)},
               {"currency", kCurrency},
               {"statement_descriptor_suffix", Text(22)}}},
    {"get", "GET /v1/payment_intents/*", "payment_intent"},
    {"confirm", "POST /v1/payment_intents/*/confirm", "payment_intent", kAnyIntent + kPayment},
    // final_capture=false needs multicapture, which an account must ask for.
    {"capture", "POST /v1/payment_intents/*/capture", "payment_intent",
     kMetadata + Rules{{"amount_to_capture", Integer(1)}, {"final_capture", Word("true")}}},
    {"cancel",
     "POST /v1/payment_intents/*/cancel",
     "payment_intent",
     {{"cancellation_reason", Word("abandoned duplicate fraudulent requested_by_customer")}}},
    {"refund", "POST /v1/refunds", "refund",
     kOfPayment + kMetadata +
         Rules{{"amount", Integer(1)},
               {"reason", Word("duplicate fraudulent requested_by_customer")}}},
    {"get_refund", "GET /v1/refunds/*", "refund"},
    {"list_refunds", "GET /v1/refunds", "refund", kPaging + kOfPayment},
    {"get_charge", "GET /v1/charges/*", "charge"},
    {"get_dispute", "GET /v1/disputes/*", "dispute"},
    {"list_disputes", "GET /v1/disputes", "dispute", kPaging + kOfPayment},
    {"list_events", "GET /v1/events", "event",
     kPaging + Rules{{"type", kText}, {"types[]", kText}}},
    {"get_balance_transaction", "GET /v1/balance_transactions/*", "balance_transaction"},
    {"list_balance_transactions", "GET /v1/balance_transactions", "balance_transaction",
     kPaging +
         Rules{{"currency", kCurrency}, {"payout", kText}, {"source", kText}, {"type", kText}}},
    {"get_payout", "GET /v1/payouts/*", "payout"},
    {"get_account", "GET /v1/account", "account"},
    {"create_customer", "POST /v1/customers", "customer",
     kMetadata + Rules{{"description", kText}, {"email", Text(512)}, {"name", Text(256)}}},
    {"delete_customer", "DELETE /v1/customers/*", "deleted_customer"},
    {"create_setup_intent", "POST /v1/setup_intents", "setup_intent",
     kNewIntent + Rules{{"usage", kUsage}}},
    {"get_setup", "GET /v1/setup_intents/*", "setup_intent"},
    {"confirm_setup", "POST /v1/setup_intents/*/confirm", "setup_intent", kConfirmation},
    {"cancel_setup",
     "POST /v1/setup_intents/*/cancel",
     "setup_intent",
     {{"cancellation_reason", Word("abandoned duplicate requested_by_customer")}}},
    {"get_method", "GET /v1/payment_methods/*", "payment_method"},
    {"get_customer_method", "GET /v1/customers/*/payment_methods/*", "payment_method"},
    {"detach", "POST /v1/payment_methods/*/detach", "payment_method"},
    {"create_session", "POST /v1/checkout/sessions", "checkout.session",
     kSession + kMethodChoice + kExclusion + kMetadata},
    {"get_session", "GET /v1/checkout/sessions/*", "checkout.session"},
    {"expire_session", "POST /v1/checkout/sessions/*/expire", "checkout.session"}};

// For each type of object, the fields that can be expanded.
const std::map<std::string_view, std::string_view> kExpandable = {
    {"payment_intent",
     "application customer latest_charge on_behalf_of payment_method payment_record review source"},
    {"charge",
     "application application_fee balance_transaction customer failure_balance_transaction "
     "on_behalf_of payment_intent refunds review source_transfer transfer"},
    {"refund",
     "application balance_transaction charge customer failure_balance_transaction payment_intent "
     "payment_method source_transfer_reversal transfer_reversal"},
    {"dispute", "charge payment_intent"},
    {"balance_transaction", "source"},
    {"payout",
     "application_fee balance_transaction destination failure_balance_transaction original_payout "
     "reversed_by"},
    {"setup_intent",
     "application customer latest_attempt mandate on_behalf_of payment_method single_use_mandate"},
    {"checkout.session", "customer invoice payment_intent payment_link setup_intent subscription"},
    {"customer", "default_source test_clock"},
    {"payment_method", "customer"},
    // What the sources of lines have in common, nearly.
    {"source", "balance_transaction charge payment_intent"}};

bool CanExpand(std::string_view object, std::string_view path) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(path, absl::MaxSplits('.', 1));
  const auto [field, rest] = parts;
  if (object == "refunds") return field == "data" && CanExpand("refund", rest);
  if (!kExpandable.contains(object) || !IsAmong(field, kExpandable.at(object))) return false;
  return field == path || CanExpand(field == "latest_charge"                 ? "charge"
                                    : field == "failure_balance_transaction" ? "balance_transaction"
                                                                             : field,
                                    rest);
}

void CheckExpansion(const Endpoint& endpoint, const std::string& name, std::string_view path) {
  std::string_view field = path;
  const bool is_in_data = absl::ConsumePrefix(&field, "data.");
  if (std::ranges::count(path, '.') > 3 || is_in_data != endpoint.action.starts_with("list_") ||
      !CanExpand(endpoint.object, field))
    RefuseRequest("", name, absl::StrCat(path, " cannot be expanded."));
}

int64_t Characters(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return byte / 64 != 2; });
}

// The name of the parameter's rule.
std::string PatternOf(const std::string& name) {
  const size_t at = name.find("metadata");
  const size_t open = name.find('[', at);
  if (open != std::string::npos && name.ends_with(']')) {
    const std::string key = name.substr(open + 1, name.size() - open - 2);
    if (key.empty() || Characters(key) > 40 || key.find_first_of("[]") != std::string::npos)
      RefuseRequest("", name, "A metadata key has 1 to 40 characters, and no square bracket.");
    return name.substr(0, open) + "[]";
  }
  std::string pattern;
  for (const char c : name) {
    if (!absl::ascii_isdigit(c) || !pattern.ends_with('[')) pattern += c;
  }
  return pattern;
}

void CheckValue(const Rule& rule, const std::string& name, const std::string& value) {
  if (value.empty() && (rule.kind != Rule::Kind::kText || rule.least > 0))
    RefuseRequest("parameter_invalid_empty", name, "It cannot be unset, so it cannot be empty.");
  if (rule.kind == Rule::Kind::kInteger) {
    int64_t number = 0;
    if (!absl::SimpleAtoi(value, &number) || number < rule.least || number > rule.most)
      RefuseRequest("parameter_invalid_integer", name, "It is no integer, or is out of range.");
  } else if (Characters(value) > rule.most) {
    RefuseRequest("", name, absl::StrCat("It has more than ", rule.most, " characters."));
  } else if (rule.kind == Rule::Kind::kWord && !IsAmong(value, rule.words)) {
    RefuseRequest("", name, absl::StrCat("It must be one of: ", rule.words));
  } else if (rule.kind == Rule::Kind::kUrl) {
    // An application's own scheme is allowed.
    if (!absl::ascii_isalpha(value[0]) || !absl::StrContains(value, "://") ||
        std::ranges::any_of(value, [](unsigned char c) { return c <= ' ' || c > '~'; }))
      RefuseRequest("url_invalid", name, "It is no URL.");
  }
}

void CheckCombinations(std::string_view action, const StripeForm& form) {
  for (const auto& [one, other] :
       {std::pair("starting_after", "ending_before"),
        {"type", "types"},
        {"payout", "source"},
        {"charge", "payment_intent"},
        {"customer", "customer_creation"},
        {"customer", "customer_email"},
        {"allowed_payment_method_types", "automatic_payment_methods"},
        {"allowed_payment_method_types", "excluded_payment_method_types"}}) {
    if (HasIn(form, one) && HasIn(form, other))
      RefuseRequest("parameters_exclusive", one, absl::StrCat("It excludes ", other, "."));
  }
  if (ArrayIn(form, "types").size() > 20) RefuseRequest("", "types", "It has more than 20 items.");
  for (const char* name :
       {"metadata", "payment_intent_data[metadata]", "setup_intent_data[metadata]"}) {
    if (ArrayIn(form, name).size() > 50) RefuseRequest("", name, "It has more than 50 keys.");
  }
  if (HasIn(form, "automatic_payment_methods"))
    RequireIn(form, "automatic_payment_methods[enabled]");
  if (action == "refund" && !form.contains("charge")) RequireIn(form, "payment_intent");
  if (action.starts_with("create") && TextIn(form, "confirm") != "true") {
    for (const char* name :
         {"confirmation_token", "error_on_requires_action", "off_session", "return_url"}) {
      if (form.contains(name)) RefuseRequest("", name, "It needs confirm=true.");
    }
  }
  if (action == "create_session") CheckStripeSession(form);
  if (action != "create") return;
  RequireIn(form, "amount");
  RequireIn(form, "currency");
  CheckStripeAmount("amount", *NumberIn(form, "amount"), form.at("currency"));
}

// What the stars of the route stand for, if the request fits it.
std::optional<std::string> IdsIn(const std::vector<std::string_view>& request,
                                 std::string_view route) {
  std::vector<std::string_view> ids;
  size_t next = 0;
  for (const std::string_view wanted : absl::StrSplit(route, '/')) {
    if (next == request.size()) return std::nullopt;
    const std::string_view part = request[next++];
    if (wanted == "*" ? part.empty() : part != wanted) return std::nullopt;
    if (wanted == "*") ids.push_back(part);
  }
  if (next != request.size()) return std::nullopt;
  return absl::StrJoin(ids, "/");
}

}  // namespace

StripeRoute RouteStripeRequest(std::string_view method, std::string_view path) {
  const std::string line = absl::StrCat(method, " ", path);
  const std::vector<std::string_view> parts = absl::StrSplit(line, '/');
  for (const Endpoint& endpoint : kEndpoints) {
    if (const auto ids = IdsIn(parts, endpoint.route)) return {std::string(endpoint.action), *ids};
  }
  return {"unknown"};
}

void CheckStripeParameters(std::string_view action, const StripeForm& form) {
  const auto endpoint = std::ranges::find(kEndpoints, action, &Endpoint::action);
  if (endpoint == kEndpoints.end()) RefuseRequest("", "", "There is no such endpoint.", 404);
  for (const auto& [name, value] : form) {
    const std::string pattern = PatternOf(name);
    if (pattern == "expand[]") {
      CheckExpansion(*endpoint, name, value);
    } else if (endpoint->rules.contains(pattern)) {
      CheckValue(endpoint->rules.at(pattern), name, value);
    } else if (pattern == "payment_method_types[]" &&
               endpoint->rules.contains("allowed_" + pattern)) {
      RefuseRequest("payment_method_types_no_longer_supported", "payment_method_types",
                    "It can no longer be written.");
    } else {
      RefuseRequest("parameter_unknown", name, "Stripe lacks it here, or else the stand-in does.");
    }
  }
  CheckCombinations(action, form);
}

void CheckStripeAmount(const std::string& parameter, int64_t amount, const std::string& currency) {
  // As for an account that settles in each of these. The minimum of any other currency depends on
  // the day's rate, so the stand-in has none.
  static const std::map<std::string, int64_t> minimums = {
      {"aed", 200}, {"ars", 50},   {"aud", 50},    {"brl", 50},   {"cad", 50}, {"chf", 50},
      {"cop", 50},  {"czk", 1500}, {"dkk", 250},   {"eur", 50},   {"gbp", 30}, {"hkd", 400},
      {"idr", 50},  {"ils", 50},   {"huf", 17500}, {"inr", 50},   {"jpy", 50}, {"krw", 50},
      {"myr", 200}, {"mxn", 1000}, {"nok", 300},   {"nzd", 50},   {"php", 50}, {"pln", 200},
      {"ron", 200}, {"rub", 50},   {"sek", 300},   {"thb", 1000}, {"sgd", 50}, {"usd", 50},
      {"zar", 50}};
  if (minimums.contains(currency) && amount < minimums.at(currency))
    RefuseRequest("amount_too_small", parameter, "It is under the currency's minimum.");
  // The spec says eight digits, but the page on currencies allows twelve for cards.
  if (amount > 999'999'999'999)
    RefuseRequest("amount_too_large", parameter, "It has more than twelve digits.");
  // Today's page is silent on three decimals; older ones wanted the last to be 0.
  const int step = IsAmong(currency, "isk ugx")               ? 100
                   : IsAmong(currency, "bhd jod kwd omr tnd") ? 10
                                                              : 1;
  if (amount % step != 0)
    RefuseRequest("", parameter, absl::StrCat("It must be a multiple of ", step, "."));
}

}  // namespace oncepay::test
