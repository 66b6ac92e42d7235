#include "domain/requests.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/text.h"
#include "oncepay/currency.h"

namespace oncepay {
namespace {

bool LooksLikeCardNumber(std::string_view token) {
  const auto digits = std::ranges::count_if(token, absl::ascii_isdigit);
  return digits >= 12 && token.find_first_not_of("0123456789 -./") == std::string_view::npos;
}

void NormalizeToken(std::string_view field, std::string& token, Violations& violations) {
  absl::StripAsciiWhitespace(&token);
  violations.CheckText(field, token, limits::kName);
  if (LooksLikeCardNumber(token))
    violations.Add(field, "must be the processor's token, never a card number");
}

bool IsWebUrl(std::string_view url) {
  const size_t start = absl::StartsWithIgnoreCase(url, "https://")  ? sizeof "https:/"
                       : absl::StartsWithIgnoreCase(url, "http://") ? sizeof "http:/"
                                                                    : url.size();
  return start < url.size() && url.find_first_of("/?#\\:", start) != start;
}

template <typename Request>
void NormalizePresence(Request& request, Violations& violations) {
  absl::StripAsciiWhitespace(request.mutable_return_url());
  const std::string& url = request.return_url();
  if (url.empty()) return;
  violations.CheckText("return_url", url, limits::kUrl);
  if (!IsWebUrl(url)) {
    violations.Add("return_url", "must be a whole URL, such as https://shop.example/return");
  } else if (!std::ranges::all_of(url, absl::ascii_isgraph)) {
    violations.Add("return_url", "must have spaces and all but ASCII percent-encoded");
  }
  if (request.off_session())
    violations.Add("off_session",
                   "says that the payer is absent, and return_url that they are not");
}

// `given` is a create, or a payment that is being confirmed.
template <typename Given>
void CheckCombination(const Given& given, Violations& violations) {
  const auto refuse = [&](bool is_given, std::string_view field, std::string_view other) {
    if (is_given) violations.Add(field, absl::StrCat("must be left out with ", other));
  };
  if (given.hosted_page()) {
    if (given.return_url().empty()) violations.Add("return_url", "is required with hosted_page");
    refuse(!given.payment_method().empty(), "payment_method", "hosted_page");
    refuse(!given.fallbacks().empty(), "fallbacks", "hosted_page");
  }
  if (given.save_payment_method()) {
    if (given.payer().empty()) violations.Add("payer", "is required with save_payment_method");
    refuse(!given.customer().empty(), "customer", "save_payment_method, which makes its own");
    refuse(!given.fallbacks().empty(), "fallbacks", "save_payment_method");
    refuse(given.off_session(), "off_session", "save_payment_method, which needs the payer");
    refuse(IsSavedMethodId(given.payment_method()), "save_payment_method", "a saved method");
  }
  refuse(IsSavedMethodId(given.payment_method()) && !given.customer().empty(), "customer",
         "a saved method");
  for (int i = 0; i < given.fallbacks_size(); ++i) {
    const pb::Fallback& way = given.fallbacks(i);
    refuse(IsSavedMethodId(way.payment_method()) && !way.customer().empty(),
           absl::StrCat("fallbacks[", i, "].customer"), "a saved method");
  }
}

void CheckVerification(const pb::CreatePaymentRequest& request, Violations& violations) {
  if (request.amount() != 0) violations.Add("amount", "must be left out with verify_only");
  if (request.capture_method() == pb::CAPTURE_METHOD_MANUAL)
    violations.Add("capture_method", "must be left out with verify_only, which holds nothing");
  if (!request.save_payment_method())
    violations.Add("save_payment_method", "is required with verify_only");
}

template <typename Request>
void NormalizeWays(Request& request, Violations& violations) {
  NormalizeOptionalId("payer", *request.mutable_payer(), violations);
  const google::protobuf::Duration& timeout = request.action_timeout();
  if (request.has_action_timeout() &&
      (timeout.seconds() < 1 || timeout.nanos() < 0 || timeout.nanos() > 999'999'999 ||
       ToDuration(timeout) > limits::kLongestAction))
    violations.Add("action_timeout", "must be from 1 second to 23 hours");
  NormalizeToken("payment_method", *request.mutable_payment_method(), violations);
  NormalizeToken("customer", *request.mutable_customer(), violations);
  NormalizeAccount("account", *request.mutable_account(), violations);
  if (request.fallbacks_size() > limits::kFallbacks)
    return violations.Add("fallbacks",
                          absl::StrCat("must have at most ", limits::kFallbacks, " entries"));
  for (int i = 0; i < request.fallbacks_size(); ++i) {
    pb::Fallback& way = *request.mutable_fallbacks(i);
    const std::string field = absl::StrCat("fallbacks[", i, "].");
    NormalizeToken(field + "payment_method", *way.mutable_payment_method(), violations);
    if (way.payment_method().empty()) violations.Add(field + "payment_method", "is required");
    NormalizeToken(field + "customer", *way.mutable_customer(), violations);
    NormalizeAccount(field + "account", *way.mutable_account(), violations);
  }
}

}  // namespace

Violations CheckCombination(const pb::Payment& payment) {
  Violations violations;
  CheckCombination(payment, violations);
  return violations;
}

void NormalizeAccount(std::string_view field, std::string& name, Violations& violations) {
  NormalizeOptionalId(field, name, violations);
  absl::AsciiStrToLower(&name);
}

void CheckMetadata(const MetadataMap& metadata, Violations& violations) {
  if (metadata.size() > limits::kMetadataEntries) {
    violations.Add("metadata", absl::StrCat("must have at most ", limits::kMetadataEntries,
                                            " entries, not ", metadata.size()));
    return;
  }
  // One of each fault is enough, and keeps the error within a client's limit on trailers.
  const auto check_all = [&](std::string_view part, auto text_of, size_t most) {
    for (const auto& entry : metadata) {
      if (const std::string problem = TextProblem(text_of(entry), most); !problem.empty()) {
        return violations.Add("metadata", absl::StrCat(part, " ", problem));
      }
    }
  };
  check_all(
      "names", [](const auto& entry) -> std::string_view { return entry.first; },
      limits::kMetadataName);
  check_all(
      "values", [](const auto& entry) -> std::string_view { return entry.second; },
      limits::kMetadataValue);
}

absl::Status CheckOwnFields(const google::protobuf::Message& request) {
  const auto& unknown = request.GetReflection()->GetUnknownFields(request);
  if (unknown.empty()) return absl::OkStatus();
  const std::string number = absl::StrCat(unknown.field(0).number());
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "UNKNOWN_FIELD",
      absl::StrCat("This server does not know field ", number, " of ", request.GetTypeName(),
                   ", and will not act without it. Send the call again, under the same key, to a "
                   "later release."),
      {{"message", request.GetTypeName()}, {"field_number", number}});
}

absl::Status CheckKnownFields(const google::protobuf::Message& request) {
  ABSL_RETURN_IF_ERROR(CheckOwnFields(request));
  const auto& reflection = *request.GetReflection();
  for (int i = 0; i < request.GetDescriptor()->field_count(); ++i) {
    const auto* field = request.GetDescriptor()->field(i);
    if (field->message_type() == nullptr || field->is_map()) continue;
    if (!field->is_repeated()) {
      if (!reflection.HasField(request, field)) continue;
      ABSL_RETURN_IF_ERROR(CheckKnownFields(reflection.GetMessage(request, field)));
    }
    for (int n = 0; field->is_repeated() && n < reflection.FieldSize(request, field); ++n) {
      ABSL_RETURN_IF_ERROR(CheckKnownFields(reflection.GetRepeatedMessage(request, field, n)));
    }
  }
  return absl::OkStatus();
}

void NormalizeId(std::string_view field, std::string& id, Violations& violations) {
  absl::StripAsciiWhitespace(&id);
  violations.CheckRequiredText(field, id, limits::kName);
}

void NormalizeOptionalId(std::string_view field, std::string& id, Violations& violations) {
  if (!id.empty()) NormalizeId(field, id, violations);
}

int PageSize(int requested, Violations& violations) {
  if (requested < 0) violations.Add("page_size", "must not be negative");
  return requested <= 0 ? limits::kDefaultPageSize : std::min(requested, limits::kMaxPageSize);
}

void CheckReference(std::string_view reference, Violations& violations) {
  violations.CheckText("reference", reference, limits::kName);
  // Trimming would alter the caller's text, and keeping it would let "A-1 " pay beside "A-1".
  if (absl::StripAsciiWhitespace(reference) != reference)
    violations.Add("reference", "must not start or end with white space");
}

Violations Normalize(pb::CreatePaymentRequest& request) {
  Violations violations;
  request.verify_only() ? CheckVerification(request, violations)
                        : violations.CheckPositive("amount", request.amount());
  request.set_currency(absl::AsciiStrToUpper(absl::StripAsciiWhitespace(request.currency())));
  violations.CheckText("description", request.description(), limits::kDescription);
  CheckMetadata(request.metadata(), violations);
  CheckReference(request.reference(), violations);
  NormalizeWays(request, violations);
  NormalizePresence(request, violations);
  CheckCombination(request, violations);
  if (!pb::CaptureMethod_IsValid(request.capture_method())) {
    violations.Add("capture_method", "must be CAPTURE_METHOD_AUTOMATIC or CAPTURE_METHOD_MANUAL");
  } else if (request.capture_method() == pb::CAPTURE_METHOD_AUTOMATIC) {
    request.clear_capture_method();
  }
  return violations;
}

Violations Normalize(pb::ConfirmPaymentRequest& request) {
  Violations violations;
  NormalizeId("id", *request.mutable_id(), violations);
  NormalizeWays(request, violations);
  if (request.payment_method().empty() && !request.hosted_page())
    violations.Add("payment_method", "is required without hosted_page");
  NormalizePresence(request, violations);
  return violations;
}

Violations Normalize(pb::CapturePaymentRequest& request) {
  Violations violations;
  NormalizeId("id", *request.mutable_id(), violations);
  if (request.has_amount()) violations.CheckPositive("amount", request.amount());
  return violations;
}

Violations Normalize(pb::CancelPaymentRequest& request) {
  Violations violations;
  NormalizeId("id", *request.mutable_id(), violations);
  return violations;
}

Violations Normalize(pb::CreateRefundRequest& request) {
  Violations violations;
  NormalizeId("payment_id", *request.mutable_payment_id(), violations);
  if (request.has_amount()) violations.CheckPositive("amount", request.amount());
  CheckReference(request.reference(), violations);
  violations.CheckText("reason", request.reason(), limits::kDescription);
  CheckMetadata(request.metadata(), violations);
  return violations;
}

Violations Normalize(pb::CreateOrderRequest& request) {
  Violations violations;
  violations.CheckRequiredText("item", request.item(), limits::kDescription);
  violations.CheckPositive("quantity", request.quantity());
  return violations;
}

std::string DefaultCurrency(const pb::CreatePaymentRequest& request, const PaymentPolicy& policy,
                            std::string_view user) {
  if (request.verify_only()) return "";
  if (policy.default_currency) return *policy.default_currency;
  return request.payment_method().empty() && !request.hosted_page() &&
                 !policy.routing()->HasRealProcessor(user)
             ? "JPY"
             : "";
}

absl::Status CheckPolicy(const pb::CreatePaymentRequest& request, const PaymentPolicy& policy,
                         Violations violations) {
  if (request.amount() > policy.max_amount) {
    violations.Add("amount", absl::StrCat("must be at most ", policy.max_amount, " minor units",
                                          DecimalsOf(request.currency())
                                              ? ", which is " + FormatMoney(policy.max_amount,
                                                                            request.currency())
                                              : ""));
  }
  // A currency can be withdrawn between a call and its retry, so this too is policy.
  if (request.currency().empty()) {
    violations.Add("currency", "is required: an ISO 4217 code, such as USD");
  } else if (!DecimalsOf(request.currency())) {
    violations.Add("currency", "must be an active ISO 4217 code, such as USD");
  }
  return violations.ToStatus();
}

}  // namespace oncepay
