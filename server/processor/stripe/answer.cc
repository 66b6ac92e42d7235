#include "processor/stripe/answer.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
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
std::string Word(const Json& json, const char* name) {
  const auto* text = Member(json, name).get_ptr<const std::string*>();
  const bool plain =
      text != nullptr && text->size() <= limits::kName &&
      std::ranges::all_of(*text, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  return plain ? *text : "";
}

std::string CodeOf(const Json& error) {
  for (const char* name : {"decline_code", "code", "type"}) {
    if (std::string code = Word(error, name); !code.empty()) return code;
  }
  return "";
}

StripeObject ReadObject(const Json& json) {
  const Json& received = Member(json, "amount_received");
  return {.id = Word(json, "id"),
          .status = Word(json, "status"),
          .local_id = Word(Member(json, "metadata"), "oncepay_id"),
          .failure_code = Word(json, "failure_reason") + CodeOf(Member(json, "last_payment_error")),
          .cancellation_reason = Word(json, "cancellation_reason"),
          .amount_received = received.is_number_integer() ? received.get<int64_t>() : 0};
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
                      .object = ReadObject(json)};
  absl::StripTrailingAsciiWhitespace(&answer.error);

  if (status == 200) {
    const bool is_list = Member(json, "data").is_array() && Member(json, "has_more").is_boolean();
    if (!is_list && answer.object.id.empty()) return {.error = "Stripe's answer is unreadable"};
    answer.kind = Kind::kOk;
    if (is_list) {
      for (const Json& item : json["data"]) answer.items.push_back(ReadObject(item));
      answer.has_more = json["has_more"].get<bool>();
    }
  } else if (status == 500) {
    answer.kind = Kind::kStuck;
  } else if (status == 400 || status == 402 || status == 404) {
    // A bare status may be a proxy's, and a clash of keys says nothing of the first request.
    if (CodeOf(error).empty() || Word(error, "type") == "idempotency_error" ||
        Word(error, "code") == "rate_limit")
      return answer;
    answer.kind = Kind::kRefused;
    answer.error = CodeOf(error);
  }
  return answer;
}

std::optional<int64_t> ToStripeAmount(int64_t amount, std::string_view currency) {
  return Scale(amount, HasExtraDecimals(currency), currency == "MGA");
}

std::optional<int64_t> FromStripeAmount(int64_t amount, std::string_view currency) {
  return Scale(amount, currency == "MGA", HasExtraDecimals(currency));
}

}  // namespace oncepay
