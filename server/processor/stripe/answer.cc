#include "processor/stripe/answer.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"

namespace oncepay {
namespace {

using Json = nlohmann::json;

const Json& Member(const Json& json, const char* name) {
  static const Json none;
  return json.is_object() && json.contains(name) ? json[name] : none;
}

// Ids and codes go into URLs, logs and rows, so nothing but a plain word is taken.
std::string Word(const Json& json, const char* name, std::string_view signs = "_") {
  const auto* text = Member(json, name).get_ptr<const std::string*>();
  const bool plain =
      text != nullptr && text->size() <= limits::kName && std::ranges::all_of(*text, [&](char c) {
        return absl::ascii_isalnum(c) || absl::StrContains(signs, c);
      });
  return plain ? *text : "";
}

int64_t Signed(const Json& json, const char* name) {
  const Json& number = Member(json, name);
  return number.is_number_integer() ? number.get<int64_t>() : 0;
}

int64_t Number(const Json& json, const char* name) {
  return std::max<int64_t>(Signed(json, name), 0);
}

// Of a member that is an id, or else expanded.
std::string IdIn(const Json& json, const char* name) {
  return Word(json, name) + Word(Member(json, name), "id");
}

int64_t Seconds(const Json& json, const char* name) {
  constexpr int64_t kYear9999 = 253'370'764'800;
  return Number(json, name) < kYear9999 ? Number(json, name) : 0;
}

// One line, cut at a character's start.
std::string Sentence(const Json& json) {
  std::string text = json.is_string() ? json.get<std::string>() : "";
  size_t end = std::min(text.size(), limits::kFailureMessage);
  while (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) --end;
  text.resize(end);
  std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
  return text;
}

std::string WebUrl(const Json& json) {
  const std::string url = json.is_string() ? json.get<std::string>() : "";
  const bool is_plain =
      url.size() <= 2 * limits::kUrl && std::ranges::all_of(url, absl::ascii_isgraph);
  return is_plain && (url.starts_with("https://") || url.starts_with("http://")) ? url : "";
}

std::string CodeOf(const Json& error) {
  std::string code = Word(error, "code");
  // Its decline_code says only that we could not handle that.
  if (code == "authentication_required") return code;
  if (code == "payment_intent_authentication_failure" || code == "authentication_failure")
    return "authentication_failed";
  for (const char* name : {"decline_code", "code", "type"}) {
    if (std::string word = Word(error, name); !word.empty()) return word;
  }
  return "";
}

StripeFailure FailureOf(const Json& error) {
  return {CodeOf(error), Sentence(Member(error, "message"))};
}

void ReadEvent(const Json& json, StripeObject& event) {
  event.type = Word(json, "type", "._");
  const Json& snapshot = Member(Member(json, "data"), "object");
  const Json& subject = snapshot.is_null() ? Member(json, "related_object") : snapshot;
  event.intent_id =
      Word(subject, absl::StrContains(event.type, "payment_intent.") ? "id" : "payment_intent");
  event.is_captured = Member(subject, "captured") != false;
}

StripeLine ReadLine(const Json& json) {
  const Json& source = Member(json, "source");
  const int64_t captured = Number(source, "amount_captured");
  return {.category = Word(json, "reporting_category"),
          .currency = absl::AsciiStrToUpper(Word(json, "currency")),
          .gross = Signed(json, "amount"),
          .fee = Signed(json, "fee"),
          .net = Signed(json, "net"),
          .source_id = IdIn(json, "source"),
          .intent_id = IdIn(source, "payment_intent"),
          .source_currency = absl::AsciiStrToUpper(Word(source, "currency")),
          .source_amount = captured > 0 ? captured : Number(source, "amount")};
}

StripeObject ReadObject(const Json& json) {
  const Json& charge = Member(json, "latest_charge");
  const Json& details = Member(charge, "payment_method_details");
  StripeObject object{
      .id = Word(json, "id"),
      .status = Word(json, "status"),
      .local_id = Word(Member(json, "metadata"), "oncepay_id"),
      .amount = Number(json, "amount"),
      .failure = FailureOf(Member(json, "last_payment_error")),
      .reason = Word(json, "cancellation_reason") + Word(json, "reason"),
      .amount_received = Number(json, "amount_received"),
      .redirect_url = WebUrl(Member(Member(Member(json, "next_action"), "redirect_to_url"), "url")),
      .due = Seconds(Member(details, "card"), "capture_before") +
             Seconds(Member(json, "evidence_details"), "due_by"),
      .created = Seconds(json, "created"),
      .charge_id = IdIn(json, "latest_charge"),
      .reconciliation_status = Word(json, "reconciliation_status"),
      .line = ReadLine(json)};
  // A cancel clears the intent's error, but not its charge's.
  if (object.failure.code.empty())
    object.failure = {Word(charge, "failure_code"), Sentence(Member(charge, "failure_message"))};
  if (object.failure.code.empty()) object.failure.code = Word(json, "failure_reason");
  if (object.amount_received == 0 && Word(charge, "status") == "succeeded")
    object.amount_received = Number(charge, "amount_captured");
  ReadEvent(json, object);
  object.payment_method = IdIn(json, "payment_method");
  return object;
}

StripeObject ReadWithLines(const Json& json) {
  StripeObject object = ReadObject(json);
  const auto add = [&](const Json& line) {
    if (!line.is_object()) return;
    // Its source is this object, which it names by its id alone.
    Json whole = line;
    whole["source"] = json;
    object.lines.push_back(ReadObject(whole));
  };
  add(Member(json, "balance_transaction"));
  add(Member(json, "failure_balance_transaction"));
  for (const Json& line : Member(json, "balance_transactions")) add(line);
  return object;
}

std::optional<int64_t> Scale(int64_t amount, bool multiply, bool divide) {
  if (multiply)
    return amount <= std::numeric_limits<int64_t>::max() / 100 && amount >= 0
               ? std::optional(amount * 100)
               : std::nullopt;
  if (divide) return amount % 100 == 0 ? std::optional(amount / 100) : std::nullopt;
  return amount;
}

bool HasExtraDecimals(std::string_view currency) { return currency == "ISK" || currency == "UGX"; }

}  // namespace

StripeAnswer ReadStripeAnswer(const absl::StatusOr<HttpResponse>& response) {
  using Kind = StripeAnswer::Kind;
  if (!response.ok()) return {.error = std::string(response.status().message())};
  const Json json = Json::parse(response->body, nullptr, /*allow_exceptions=*/false);
  const Json& error = Member(json, "error");
  const int status = response->status;
  StripeAnswer answer{.http_status = status,
                      .error = absl::StrCat("Stripe answered ", status, " ", CodeOf(error)),
                      .code = Word(error, "code"),
                      .object = ReadObject(json)};
  absl::StripTrailingAsciiWhitespace(&answer.error);

  if (answer.IsPaused()) return answer;
  if (status == 200) {
    const bool is_list = Member(json, "data").is_array() && Member(json, "has_more").is_boolean();
    if (!is_list && answer.object.id.empty()) return {.error = "Stripe's answer is unreadable"};
    answer.kind = Kind::kOk;
    if (is_list) {
      for (const Json& item : json["data"]) answer.items.push_back(ReadWithLines(item));
      answer.has_more = json["has_more"].get<bool>();
    }
  } else if (status == 500 || status == 424 ||
             (status == 400 && Word(error, "type") == "idempotency_error")) {
    answer.kind = Kind::kStuck;
  } else if (status == 400 || status == 402 || status == 404) {
    // A bare status may be a proxy's.
    if (CodeOf(error).empty() || answer.code == "rate_limit") return answer;
    answer.kind = Kind::kRefused;
    answer.refusal = FailureOf(error);
  }
  return answer;
}

StripeObject ReadStripeObject(std::string_view json) {
  return ReadObject(Json::parse(json, nullptr, /*allow_exceptions=*/false));
}

std::optional<int64_t> ToStripeAmount(int64_t amount, std::string_view currency) {
  return Scale(amount, HasExtraDecimals(currency), currency == "MGA");
}

std::optional<int64_t> FromStripeAmount(int64_t amount, std::string_view currency) {
  return Scale(amount, currency == "MGA", HasExtraDecimals(currency));
}

}  // namespace oncepay
