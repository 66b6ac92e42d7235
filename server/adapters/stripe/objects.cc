#include "adapters/stripe/objects.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "adapters/amounts.h"
#include "adapters/json.h"

namespace oncepay {
namespace {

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

// Those that `source` has expanded, and that name it by its id alone.
std::vector<StripeTransaction> TransactionsOf(const Json& source) {
  std::vector<StripeTransaction> transactions;
  const auto add = [&](Json transaction) {
    if (!transaction.is_object()) return;
    transaction["source"] = source;
    transactions.push_back(StripeTransaction::From(transaction));
  };
  add(Member(source, "balance_transaction"));
  add(Member(source, "failure_balance_transaction"));
  for (const Json& transaction : Member(source, "balance_transactions")) add(transaction);
  return transactions;
}

// Of a PaymentMethod, or of a charge's details, which have the same shape.
pb::MethodSummary SummaryOf(const Json& method) {
  pb::MethodSummary summary;
  summary.set_type(Word(method, "type"));
  const Json& details = Member(method, summary.type().c_str());
  summary.set_brand(Word(details, "brand"));
  summary.set_last4(Word(details, "last4"));
  summary.set_expiry_month(static_cast<int>(Number(details, "exp_month") % 13));
  summary.set_expiry_year(static_cast<int>(Number(details, "exp_year") % 10000));
  return summary;
}

std::string ReferenceOf(std::string_view type, const Json& subject) {
  type = absl::StripPrefix(type, "v1.");
  if (type.starts_with("payment_method.")) return Word(subject, "id");
  const bool is_intent = type.starts_with("payment_intent.") || type.starts_with("setup_intent.");
  // Until a page is paid, we know no id of its intent.
  if (std::string attempt = Word(Member(subject, "metadata"), "oncepay_page", "_.");
      !attempt.empty() && (is_intent || type.starts_with("checkout.")))
    return attempt;
  return Word(subject, is_intent ? "id" : "payment_intent");
}

bool HasExtraDecimals(std::string_view currency) { return currency == "ISK" || currency == "UGX"; }

}  // namespace

StripeError StripeError::From(const Json& json) {
  return {Word(json, "type"),
          Word(json, "code"),
          Word(json, "param"),
          {CodeOf(json), Sentence(Member(json, "message")), Word(json, "advice_code")}};
}

StripeRecord StripeRecord::From(const Json& json) { return {Word(json, "id")}; }

StripeMethod StripeMethod::From(const Json& json) {
  return {Word(json, "id"), IdIn(json, "customer"), SummaryOf(json)};
}

StripeIntent StripeIntent::From(const Json& json) {
  const Json& charge = Member(json, "latest_charge");
  const bool is_setup = Word(json, "object") == "setup_intent";
  StripeIntent intent{
      .id = Word(json, "id"),
      .status = Word(json, "status"),
      .failure =
          StripeError::From(Member(json, is_setup ? "last_setup_error" : "last_payment_error"))
              .failure,
      .cancellation_reason = Word(json, "cancellation_reason"),
      .amount_received = Number(json, "amount_received"),
      .redirect_url = WebUrl(Member(Member(Member(json, "next_action"), "redirect_to_url"), "url")),
      .charge_id = IdIn(json, "latest_charge"),
      .capture_before =
          Seconds(Member(Member(charge, "payment_method_details"), "card"), "capture_before"),
      .method = {IdIn(json, "payment_method"), IdIn(json, "customer"),
                 SummaryOf(is_setup ? Member(json, "payment_method")
                                    : Member(charge, "payment_method_details"))}};
  // A cancel clears the intent's error, but not its charge's.
  if (intent.failure.code.empty())
    intent.failure = {Word(charge, "failure_code"), Sentence(Member(charge, "failure_message"))};
  if (intent.amount_received == 0 && Word(charge, "status") == "succeeded")
    intent.amount_received = Number(charge, "amount_captured");
  return intent;
}

StripeSession StripeSession::From(const Json& json) {
  return {Word(json, "id"), Word(json, "status"), WebUrl(Member(json, "url")),
          Seconds(json, "expires_at"),
          StripeIntent::From(
              Member(json, Word(json, "mode") == "setup" ? "setup_intent" : "payment_intent"))};
}

StripeTransaction StripeTransaction::From(const Json& json) {
  const Json& source = Member(json, "source");
  const int64_t captured = Number(source, "amount_captured");
  return {.id = Word(json, "id"),
          .created = Seconds(json, "created"),
          .category = Word(json, "reporting_category"),
          .currency = absl::AsciiStrToUpper(Word(json, "currency")),
          .gross = Signed(json, "amount"),
          .fee = Signed(json, "fee"),
          .net = Signed(json, "net"),
          .source_id = IdIn(json, "source"),
          .intent_id = IdIn(source, "payment_intent"),
          .source_currency = absl::AsciiStrToUpper(Word(source, "currency")),
          .source_amount = captured > 0 ? captured : Number(source, "amount")};
}

StripeRefund StripeRefund::From(const Json& json) {
  return {Word(json, "id"),
          Word(json, "status"),
          Word(Member(json, "metadata"), "oncepay_id"),
          Number(json, "amount"),
          Word(json, "failure_reason"),
          TransactionsOf(json)};
}

StripeDispute StripeDispute::From(const Json& json) {
  return {Word(json, "id"),
          Word(json, "status"),
          Number(json, "amount"),
          Word(json, "reason"),
          Seconds(Member(json, "evidence_details"), "due_by"),
          TransactionsOf(json)};
}

StripeEvent StripeEvent::From(const Json& json) {
  const std::string type = Word(json, "type", "._");
  const Json& snapshot = Member(Member(json, "data"), "object");
  const Json& subject = snapshot.is_null() ? Member(json, "related_object") : snapshot;
  return {Word(json, "id"), Seconds(json, "created"), type, ReferenceOf(type, subject),
          Member(subject, "captured") != false};
}

StripePayout StripePayout::From(const Json& json) {
  return {Word(json, "id"), Word(json, "reconciliation_status")};
}

std::optional<int64_t> ToStripeAmount(int64_t amount, std::string_view currency) {
  return Scale(amount, HasExtraDecimals(currency), currency == "MGA");
}

std::optional<int64_t> FromStripeAmount(int64_t amount, std::string_view currency) {
  return Scale(amount, currency == "MGA", HasExtraDecimals(currency));
}

}  // namespace oncepay
